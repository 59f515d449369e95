import { createDataFrame, DataFrameType } from '@grafana/data';
import type { Catalog } from '../catalog';
import type { Source } from '../source';
import catalog from '../testdata/catalog.json';
import { withLinks } from './links';

/** The cells of each column of some totals, and whether they are links. */
function linked(subscribers: string[]) {
  const fields = [{ name: 'subscriber', values: subscribers }];
  const frame = createDataFrame({ meta: { type: DataFrameType.NumericLong }, fields });
  return withLinks({ uid: 'ours' } as Source, frame, catalog as unknown as Catalog).fields.map(({ values, config }) => [
    values,
    Boolean(config.links?.length),
  ]);
}

test('the clients of totals are links', () => {
  expect(linked(['a', 'none'])).toEqual([[['a', 'none'], true]]);
});

test('a group with no value leads nowhere, and the others still lead to their own id', () => {
  const labels = ['a', '(none)', '(other)', '"(none)"'];
  expect(linked(labels)).toEqual([
    [labels, false],
    [['a', null, null, '(none)'], true],
  ]);
});
