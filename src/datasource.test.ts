import { createDataFrame, type DataQueryRequest, type DataSourceInstanceSettings } from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';
import { lastValueFrom, of } from 'rxjs';
import { AuditDataSource } from './datasource';
import { between, column } from './query/ask';
import type { AuditQuery } from './types';

const source = new AuditDataSource({ jsonData: {} } as DataSourceInstanceSettings);
jest.spyOn(source, 'getCatalog').mockRejectedValue(new Error('No catalog'));
const send = jest.spyOn(DataSourceWithBackend.prototype, 'query');
const run = (request: Partial<DataQueryRequest<AuditQuery>>) =>
  lastValueFrom(source.query(request as DataQueryRequest<AuditQuery>));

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
