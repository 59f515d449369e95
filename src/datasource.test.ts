import { createDataFrame, type DataQueryRequest, type DataSourceInstanceSettings } from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';
import { lastValueFrom, of } from 'rxjs';
import { AuditDataSource } from './datasource';
import { between, column } from './query/ask';
import { setVariables } from './testdata/variables';
import type { AuditQuery } from './types';

beforeEach(() => setVariables({}));

const source = new AuditDataSource({ jsonData: {} } as DataSourceInstanceSettings);
jest.spyOn(source, 'getCatalog').mockRejectedValue(new Error('No catalog'));
const send = jest.spyOn(DataSourceWithBackend.prototype, 'query');
const run = (request: Partial<DataQueryRequest<AuditQuery>>) =>
  lastValueFrom(source.query({ range: between(10, 40), ...request } as DataQueryRequest<AuditQuery>));

test.each([
  ['Asia/Kolkata', 'Asia/Kolkata'],
  ['browser', Intl.DateTimeFormat().resolvedOptions().timeZone],
])("a query without a zone takes the dashboard's %s", async (timezone, expected) => {
  send.mockReturnValue(of({ data: [] }));
  await run({ timezone, targets: [{ refId: 'A' }, { refId: 'B', timezone: 'UTC' }] });
  expect(send.mock.lastCall?.[0].targets).toMatchObject([{ timezone: expected }, { timezone: 'UTC' }]);
});

test.each([
  ['cut', [{ name: 'time', values: [30, 20] }], [30, 20, 20]],
  ['not recorded', [], [10]],
])('annotations that are %s say so in a mark', async (_, fields, times) => {
  const notices = [{ severity: 'warning' as const, text: 'See <here>' }];
  send.mockReturnValue(of({ data: [createDataFrame({ refId: 'Anno', fields, meta: { notices } })] }));
  const target = source.annotations?.prepareQuery?.({ name: '', enable: true, iconColor: '' });
  const { data } = await run({ range: between(10, 40), targets: [target!] });
  expect(column(data[0], 'time')).toEqual(times);
  expect(column(data[0], 'text').at(-1)).toBe('See &lt;here&gt;');
});

test('filtering for a value narrows the query, takes back its opposite, and is never a variable', () => {
  const options = { key: 'clientid', value: '${a}' };
  const anyOf = { field: 'clientid', op: '=', values: ['${a}', 'b'] };
  const query = { refId: 'A', filters: [anyOf, { field: 'clientid', op: '!=', values: ['${a}', 'c'] }] };
  expect(source.queryHasFilter(query, options)).toBe(false);

  const narrowed = source.modifyQuery(query, { type: 'ADD_FILTER', options });
  expect(narrowed).toEqual({
    refId: 'A',
    filters: [anyOf, { field: 'clientid', op: '!=', values: ['c'] }, { field: 'clientid', op: '=', values: ['${a}'] }],
    literalValues: ['${a}'],
  });
  expect(source.queryHasFilter(narrowed, options)).toBe(true);
  expect(source.modifyQuery(narrowed, { type: 'ADD_FILTER', options })).toBe(narrowed);
});

test('"not =" is a filter against a value, and never one for it', () => {
  const options = { key: 'clientid', value: 'a' };
  const against = { field: 'clientid', op: '=', not: 'true', values: ['a'] };
  const query = { refId: 'A', filters: [against] };
  expect(source.queryHasFilter(query, options)).toBe(false);
  expect(source.toggleQueryFilter(query, { type: 'FILTER_OUT', options }).filters).toEqual([]);
  expect(
    source.toggleQueryFilter(
      { ...query, filters: [{ ...against, values: ['a', 'b'] }] },
      { type: 'FILTER_FOR', options }
    ).filters
  ).toEqual([
    { ...against, values: ['b'] },
    { field: 'clientid', op: '=', values: ['a'] },
  ]);
  expect(source.getQueryDisplayText(query)).toBe('where clientid not = "a"');
});

test('the volume of logs keeps their filters, and shows no columns', async () => {
  send.mockReturnValue(of({ data: [] }));
  const filters = [{ field: 'ip', op: 'cidr', not: true, values: ['10.0.0.0/8'] }];
  await run({ targets: [{ refId: 'A', view: 'logs', purpose: 'logsVolume', filters, Show: ['node'] }] });
  const [sent] = JSON.parse(JSON.stringify(send.mock.lastCall?.[0].targets));
  expect(sent).toMatchObject({ view: 'series', filters });
  expect(Object.keys(sent).filter((key) => /show/i.test(key))).toEqual([]);
});

test('annotations have the shown columns in their text, and are all there when one is not recorded', async () => {
  setVariables({ attributes: ['fw', 'site'] });
  const fields = [
    { name: 'time', values: [20, 30] },
    { name: 'client.attr.fw', values: ['<2.10>', null] },
    { name: 'qos', values: [1, 0] },
  ];
  const notices = [{ severity: 'warning' as const, text: 'The column client.attr.site is not recorded' }];
  const meta = { notices, custom: { notices: ['notRecorded'] } };
  send.mockReturnValue(of({ data: [createDataFrame({ refId: 'Anno', fields, meta })] }));
  const saved = { refId: 'Anno', queryType: 'drops', show: ['client.attr.$attributes', 'QoS'], having: '> 5' };
  const target = source.annotations?.prepareQuery?.({ name: '', enable: true, iconColor: '', target: saved });
  expect(target).not.toHaveProperty('having');
  const { data } = await run({ range: between(10, 40), targets: [target!] });
  expect(column(data[0], 'text')).toEqual(['client.attr.fw: &lt;2.10&gt;<br>qos: 1', 'qos: 0', notices[0]?.text]);
});
