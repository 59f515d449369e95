import { type Catalog, named } from '../catalog';
import saved from '../testdata/catalog.json';
import { setVariables } from '../testdata/variables';
import type { Changes } from '../types';
import { changeQuestion } from './changeQuestion';
import { lostParts, variablesOf } from './parts';

setVariables({ columns: ['node'] });
const catalog = saved as unknown as Catalog;

function change(parts: Changes, next: string) {
  const before = { refId: 'A', queryType: 'publishes', ...parts };
  const after = changeQuestion(catalog, before, named(catalog.questions, next)!);
  return { after, lost: lostParts(catalog, before, after) };
}

test('a not is kept, and a sameAs goes if the next question lacks one of its fields', () => {
  const outside = { field: 'ip', op: 'cidr', not: true, values: ['10.0.0.0/8'] };
  const { after, lost } = change(
    { filters: [outside, { field: 'clientid', op: 'sameAs', not: 'true', values: ['username', 'topic.2'] }] },
    'sessions'
  );
  expect(after.filters).toEqual([outside]);
  expect(lost).toEqual(['the filter clientid not sameAs "username", "topic.2"']);
});

test('the columns that the next question can show are kept, and so is sorting by one', () => {
  const rows = { view: 'rows', show: ['qos', 'client.attr.fw', '$columns'], sortBy: 'client.attr.fw' };
  const { after, lost } = change(rows, 'sessions');
  expect(after).toMatchObject({ ...rows, show: ['client.attr.fw', '$columns'] });
  expect(lost).toEqual(['the column "qos"']);
  expect(change({ ...rows, sortBy: 'qos' }, 'sessions').after).not.toHaveProperty('sortBy');
});

test.each(['sql', 'values', 'pipeline'])('%s is given neither show nor having', (next) => {
  expect(change({ view: 'rows', show: ['$columns'] }, next).after).not.toHaveProperty('show');
  expect(change({ view: 'totals', groupBy: ['topic'], having: '> 5' }, next).after).not.toHaveProperty('having');
});

test('having is kept for totals', () => {
  const totals = { view: 'totals', groupBy: ['clientid'], having: { op: '>', value: 5 } };
  expect(change(totals, 'sessions')).toMatchObject({ after: totals, lost: [] });
});

test('only the further numbers that the next question takes are kept', () => {
  const totals = { queryType: 'commands', view: 'totals', groupBy: ['publisher'] };
  const beside = ['commands.p95', 'unanswered', 'count', 'drops.count, weekBefore', '$columns'];
  const { after, lost } = change({ ...totals, beside }, 'publishes');
  expect(after.beside).toEqual(['count', 'drops.count', 'weekBefore', '$columns']);
  expect(lost).toEqual(['the column "commands.p95"', 'the column "unanswered"']);
  expect(change({ ...totals, beside: ['commands.p95'] }, 'publishes').after).not.toHaveProperty('beside');
});

test("a variable among the further numbers is one of the query's", () => {
  expect(variablesOf({ refId: 'A', beside: ['drops.count', '$columns'] })).toEqual(['$columns']);
});
