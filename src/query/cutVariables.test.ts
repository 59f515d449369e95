import { setVariables } from '../testdata/variables';
import { interpolate } from './interpolate';

const ids = ['a', 'b', 'c'];
const all = { current: { value: ['$__all'] }, query: { queryType: 'values', limit: 3 } };
const sent = (model: object, field = 'clientid', text = '$client') => {
  setVariables({ client: ids }, { client: model });
  return interpolate({ refId: 'A', filters: [{ field, op: '=', values: [text] }] }, {}).filters?.[0];
};

test('All takes in the values past the end of a list that is cut', () => {
  expect(sent(all)).toEqual({ field: 'clientid', op: '=', values: [] });
});

test('where those cannot be known, the answer says that they are missing', () => {
  const narrowed = { ...all, query: { ...all.query, filters: [{ field: 'node', values: ['n1'] }] } };
  for (const filter of [sent(narrowed), sent(all, 'publisher'), sent(all, 'clientid', 'x-$client')]) {
    expect(filter?.values).toHaveLength(3);
    expect(filter?.warning).toContain('only the first 3 values');
  }
});

test('leaving out All is never the same as no filter', () => {
  setVariables({ client: ids }, { client: all });
  const filter = { field: 'clientid', op: '=', not: true, values: ['$client'] };
  expect(interpolate({ refId: 'A', filters: [filter] }, {}).filters).toEqual([
    { ...filter, values: ids, warning: expect.stringContaining('only the first 3 values') },
  ]);
});

test('a whole list, and values that someone chose, are sent as they are', () => {
  for (const model of [
    { ...all, query: { queryType: 'values' } },
    { ...all, current: { value: ids } },
  ]) {
    expect(sent(model)).toEqual({ field: 'clientid', op: '=', values: ids });
  }
});
