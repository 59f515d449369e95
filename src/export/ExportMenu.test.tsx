import {
  createDataFrame,
  type DataQueryRequest,
  type DataSourceInstanceSettings,
  LoadingState,
  type PanelData,
} from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';
import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { lastValueFrom, of } from 'rxjs';
import { AuditDataSource } from '../datasource';
import { between } from '../query/ask';
import catalog from '../testdata/catalog.json';
import { edit } from '../testdata/editor';
import { setVariables } from '../testdata/variables';
import type { AnswerMeta, AuditQuery } from '../types';

const QUERY = { refId: 'A', queryType: 'drops', filters: [{ field: 'clientid', op: '=', values: ['$client'] }] };

const REQUEST = {
  targets: [QUERY],
  range: between(1000, 2000),
  timezone: 'Asia/Tokyo',
  scopedVars: {},
  filters: [{ key: 'qos', operator: '=', value: '1' }],
} as unknown as DataQueryRequest<AuditQuery>;

const SHOWN = {
  from: '1000',
  to: '2000',
  query: {
    timezone: 'Asia/Tokyo',
    filters: [{ values: ['dev-1'] }],
    adhocFilters: [{ field: 'qos', values: ['1'] }],
    literal: true,
  },
};

const frameWith = (custom: AnswerMeta = {}) => createDataFrame({ refId: 'A', meta: { custom }, fields: [] });

const answered = (changes: Partial<PanelData>): PanelData => ({
  state: LoadingState.Done,
  series: [frameWith()],
  timeRange: REQUEST.range,
  request: REQUEST,
  ...changes,
});

/** Gives the parameters that the browser would post. */
async function exported(data: PanelData) {
  let posted: Record<string, unknown> = {};
  jest.spyOn(HTMLFormElement.prototype, 'submit').mockImplementation(function (this: HTMLFormElement) {
    posted = Object.fromEntries(new FormData(this));
  });
  edit(QUERY, {}, data);
  await userEvent.click(await screen.findByRole('button', { name: 'Export' }));
  await userEvent.click(screen.getByRole('menuitem', { name: /^CSV/ }));
  return { ...posted, query: JSON.parse(String(posted.query)) };
}

beforeEach(() => setVariables({ client: 'dev-1' }));

test('the export has the range, variables, ad hoc filters and zone of the answer, though all have moved on', async () => {
  const source = new AuditDataSource({ jsonData: {} } as DataSourceInstanceSettings);
  jest.spyOn(source, 'getCatalog').mockRejectedValue(new Error('No catalog'));
  jest.spyOn(DataSourceWithBackend.prototype, 'query').mockReturnValue(of({ data: [frameWith()] }));
  const { data: series } = await lastValueFrom(source.query(REQUEST));

  setVariables({ client: 'dev-2' });
  const request = { ...REQUEST, range: between(5000, 6000), filters: [] };
  expect(await exported(answered({ series, request, timeRange: request.range }))).toMatchObject(SHOWN);
});

test('an answer that Grafana fetched by itself is exported for its own request', async () => {
  expect(await exported(answered({}))).toMatchObject(SHOWN);
});

test('neither a column that is left out nor the error of another query stops an export', async () => {
  const series = [frameWith({ notices: ['notRecorded'] })];
  const data = answered({ state: LoadingState.Error, errors: [{ refId: 'B' }], series });
  expect(await exported(data)).toMatchObject(SHOWN);
});

const withoutRows = {
  getCatalog: async () => ({
    ...catalog,
    questions: catalog.questions.map((one) => ({ ...one, views: one.views.filter(({ name }) => name !== 'rows') })),
  }),
};

test.each([
  ['does not record', { series: [frameWith({ unrecorded: true })] }, {}],
  ['The query failed', { state: LoadingState.Error, errors: [{ refId: 'A' }] }, {}],
  ['The query failed', { state: LoadingState.Error, error: { message: 'Gateway timeout' } }, {}],
  ['Wait for the answer', { state: LoadingState.Loading }, {}],
  ['Run the query first', { series: [] }, {}],
  ['has no rows', {}, withoutRows],
])('Export is off, and says "%s"', async (reason, changes, routes) => {
  edit(QUERY, routes, answered(changes));
  const button = await screen.findByRole('button', { name: 'Export' });
  await userEvent.click(button);
  expect(button).toHaveAttribute('aria-disabled', 'true');
  expect(await screen.findByRole('tooltip')).toHaveTextContent(reason);
  expect(screen.queryByRole('menu')).toBeNull();
});
