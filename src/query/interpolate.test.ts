import { setVariables } from '../testdata/variables';
import type { AuditQuery } from '../types';
import { interpolate } from './interpolate';

setVariables({
  one: 'a,b',
  many: ['x,y', '{z}', '$one'],
  blankBox: '',
  emptyId: '',
  noChoice: '',
  noChoices: [],
  t: 'logs',
  all: '$__all',
  named: ['$__all'],
  quote: ["o'brien", "'; --"],
  __interval: '1m',
});

const filtered = (values: string[]): AuditQuery => ({ refId: 'A', filters: [{ field: 'topic', op: '=', values }] });
const valuesSent = (query: AuditQuery) => interpolate(query, {}).filters?.[0]?.values;

test.each([
  [['$one'], ['a,b']],
  [
    ['${many}', 'plain'],
    ['x,y', '{z}', '$one', 'plain'],
  ],
  [['$one/$many/#'], ['a,b/x,y/#', 'a,b/{z}/#', 'a,b/$one/#']],
  [
    ['$SYS/#', '$share/g/t', ''],
    ['$SYS/#', '$share/g/t', ''],
  ],
  [['$blankBox'], []],
  [['a/$blankBox'], ['a/']],
  [['$all', 'plain'], []],
  [['$noChoices', 'plain'], ['plain']],
  [['$emptyId'], ['']],
  [['$named'], ['$__all']],
])('the values %j reach the back end as the list %j', (values, expected) => {
  expect(valuesSent(filtered(values))).toEqual(expected);
  expect(interpolate(filtered(values), {}).filters?.[0]?.error).toBeUndefined();
});

test.each([
  [['site/$all/#', 'plain'], '"site/$all/#" cannot be used with All'],
  [['$noChoices'], '$noChoices has no values'],
  [['$noChoice', '$blankBox'], '$noChoice has no values'],
  [['site/$noChoice/#'], '$noChoice has no values'],
  [['${noChoices:csv}'], '$noChoices has no values'],
])('the values %j are refused, in Explore and after an edit there too', (values, reason) => {
  const once = interpolate(filtered(values), {});
  expect(once.filters?.[0]?.error).toContain(reason);
  expect(interpolate({ ...once, literal: undefined }, {}).filters).toEqual(once.filters);
});

test('literal values and literal queries are left alone', () => {
  expect(valuesSent({ ...filtered(['$one', '$t']), literalValues: ['$one'] })).toEqual(['$one', 'logs']);
  expect(valuesSent({ ...filtered(['$one', '$t']), literal: true })).toEqual(['$one', '$t']);
});

test('ad hoc filters travel apart, unknown keys are kept, and a second pass changes nothing', () => {
  const adHoc = [
    { key: 'qos', operator: '>', value: '0' },
    { key: 'clientid', operator: '!=|', value: '$one', values: ['$one', 'b'] },
  ];
  const once = interpolate({ ...filtered(['$many']), table: '$t', later: 1 }, {}, adHoc);
  expect(once).toMatchObject({
    table: 'logs',
    later: 1,
    filters: [{ values: ['x,y', '{z}', '$one'] }],
    adhocFilters: [
      { field: 'qos', op: '>', values: ['0'] },
      { field: 'clientid', op: '!=', values: ['$one', 'b'] },
    ],
  });
  expect(interpolate(once, {}, adHoc)).toEqual(once);
});

test.each([
  ['c IN ($quote)', "c IN ('o''brien', '''; --')"],
  ["c IN ('$quote')", "c IN ('o''brien', '''; --')"],
  ["c LIKE 'it''s ${one}%'", "c LIKE 'it''s a,b%'"],
  ["-- don't $one\nc = $one /* $one */", "-- don't $one\nc = 'a,b' /* $one */"],
  ["\"$one\" = E'\\'$one' AND $__interval", "\"$one\" = E'\\'$one' AND $__interval"],
  ["c LIKE '$noChoice%' OR c IN ($noChoices)", "c LIKE '${noChoice}%' OR c IN (${noChoices})"],
  ["topic = '$SYS/x'", "topic = '$SYS/x'"],
])('in SQL, %j becomes %j', (rawSql, expected) => {
  expect(interpolate({ refId: 'A', rawSql }, {}).rawSql).toBe(expected);
});

test('a not is sent with its filter, and tells two ad hoc filters apart', () => {
  const filter = { field: 'ip', op: '=', not: true, values: ['$one'] };
  const sent = interpolate({ refId: 'A', filters: [filter], adhocFilters: [{ ...filter, values: ['a'] }] }, {}, [
    { key: 'ip', operator: '=', value: 'a' },
  ]);
  expect(sent.filters).toEqual([{ ...filter, values: ['a,b'] }]);
  expect(sent.adhocFilters?.map(({ not }) => not)).toEqual([true, undefined]);
});

test.each([
  [
    { show: ['client.attr.$many', 'node', '$blankBox'] },
    ['client.attr.x,y', 'client.attr.{z}', 'client.attr.$one', 'node'],
  ],
  [{ Show: '$t' }, ['logs']],
  [{ show: ['$noChoices'] }, ['$noChoices']],
])('%j shows %j', (saved, show) => {
  expect(interpolate({ refId: 'A', ...saved }, {}).show).toEqual(show);
});

test.each([
  [
    { op: '>', value: '$__interval' },
    { op: '>', value: '1m' },
  ],
  ['> $__interval', '> 1m'],
  [
    { op: '>', value: 0 },
    { op: '>', value: 0 },
  ],
  [
    { op: '>', value: '$blankBox' },
    { op: '>', value: '' },
  ],
  // Neither of these is one number, and neither may turn the test off.
  [
    { op: '>', value: '$many' },
    { op: '>', value: '$many' },
  ],
  [
    { op: '>', value: '$noChoice' },
    { op: '>', value: '$noChoice' },
  ],
])('having %j is sent as %j', (having, sent) => {
  expect(interpolate({ refId: 'A', having }, {}).having).toEqual(sent);
});
