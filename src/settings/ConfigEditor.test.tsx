import { createDataFrame, type DataSourceSettings } from '@grafana/data';
import { type BackendSrv, config, type DataSourceSrv, setBackendSrv, setDataSourceSrv } from '@grafana/runtime';
import { act, render, screen, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { useState } from 'react';
import { of } from 'rxjs';
import catalog from '../testdata/catalog.json';
import type { Secrets, Settings } from '../types';
import { ConfigEditor } from './ConfigEditor';

type Options = DataSourceSettings<Settings, Secrets>;

const never = () => new Promise(() => {});

/** What the back end answers. It is silent on any other route. */
let routes: Record<string, (sent: unknown) => unknown>;
beforeEach(() => {
  routes = {
    catalog: () => catalog,
    tables: () => [{ name: 'events', layout: 'full-link' }],
    'mapping/tables': () => ({ tables: [], keys: [], events: [] }),
  };
});
const call = jest.fn(async (url: string, sent: unknown) =>
  (routes[url.replace(/.*resources\/|\?.*/g, '')] ?? never)(sent)
);
setBackendSrv({ get: call, post: call } as unknown as BackendSrv);

/** The page is given a new version of its settings, as after a save. */
let save: () => void;

async function edit(initial: object) {
  const saved = jest.fn();
  function Page() {
    const [options, setOptions] = useState(initial as Options);
    saved(options, setOptions);
    return <ConfigEditor options={options} onOptionsChange={setOptions} />;
  }
  save = () => {
    const [options, setOptions] = saved.mock.lastCall;
    act(() => setOptions({ ...options, version: (options.version ?? 0) + 1 }));
  };
  render(<Page />);
  await screen.findByRole('button', { name: /Add filter|Start again/ });
  return () => saved.mock.lastCall[0];
}

test('settings are saved under their public names, and secrets apart', async () => {
  const options = await edit({ jsonData: { lateSeconds: 5 }, secureJsonFields: {} });
  await userEvent.type(screen.getByLabelText(/^Host/), 'db:4003');
  await userEvent.type(screen.getByLabelText(/^User/), 'reader');
  await userEvent.type(screen.getByLabelText(/^Password/), 'secret');
  await userEvent.type(screen.getByLabelText(/^CA certificate/), 'PEM');
  await userEvent.type(screen.getByLabelText(/^Timeout/), '30');
  await userEvent.click(screen.getByRole('radio', { name: 'Require' }));

  expect(options().jsonData).toEqual({
    lateSeconds: 5,
    host: 'db:4003',
    user: 'reader',
    timeoutSeconds: '30',
    tlsMode: 'require',
  });
  expect(options().secureJsonData).toEqual({ password: 'secret', tlsCACert: 'PEM' });
});

test.each([
  '"postgres://u:s3cret@db"',
  'u:s3cret@db',
  'host=db password=s3cret',
  'jdbc:postgresql://db?password=s3cret',
  'h:4003:public:audit:s3cret',
  'h,4003,audit,s3cret',
  'audit:s3cret',
  'audit:123456',
])('%s leaves the saved host as it is while the back end is silent', async (pasted) => {
  const options = await edit({ jsonData: { host: 'db' }, secureJsonFields: {} });
  await userEvent.tripleClick(screen.getByLabelText(/^Host/));
  await userEvent.paste(pasted);
  expect(screen.getByLabelText(/^Host/)).toHaveValue(pasted);
  expect(options().jsonData).toEqual({ host: 'db' });
});

test('neither an empty box nor the start of a typed login takes the place of the last good host', async () => {
  const options = await edit({ jsonData: { host: 'old' }, secureJsonFields: {} });
  const host = screen.getByLabelText(/^Host/);
  await userEvent.type(host, 'er:4003');
  await userEvent.tab();
  await userEvent.clear(host);
  expect(options().jsonData).toEqual({ host: 'older:4003' });
  await userEvent.type(host, 'audit:1234secret@db');
  expect(options().jsonData).toEqual({ host: 'older:4003' });
  expect(screen.getByText(/Host stays older:4003/)).toBeVisible();
});

test('a host that was saved as a URL stays until the back end has read it', async () => {
  const options = await edit({ jsonData: { host: 'https://db:4003' }, secureJsonFields: {} });
  await userEvent.type(screen.getByLabelText(/^Host/), ';');
  expect(options().jsonData).toEqual({ host: 'https://db:4003' });
});

test('a saved password can be reset', async () => {
  const options = await edit({ jsonData: {}, secureJsonFields: { password: true } });
  expect(screen.getByLabelText(/^Password/)).toBeDisabled();
  await userEvent.click(screen.getByRole('button', { name: 'Reset' }));
  expect(options()).toMatchObject({ secureJsonFields: { password: false }, secureJsonData: { password: '' } });
});

test('wrong values are marked with the reason, and stay', async () => {
  const jsonData = { rowLimit: '2e9', timeoutSeconds: ' 30 ', tlsMode: 'prefer', scope: '{oops' };
  const options = await edit({ jsonData, secureJsonFields: {}, secureJsonData: { tlsClientKey: 'key.pem' } });
  expect(screen.getAllByRole('alert').map((alert) => alert.textContent)).toEqual([
    expect.stringContaining('"prefer"'),
    expect.stringContaining('BEGIN PRIVATE KEY'),
    expect.stringContaining('1000000'),
    expect.stringContaining('{oops'),
  ]);
  expect(options().jsonData).toEqual(jsonData);
});

test("the fleet's memory cannot be turned off, as the cache can", async () => {
  const options = await edit({ jsonData: { cacheMegabytes: 0, stateMegabytes: 0 }, secureJsonFields: {} });
  expect(screen.getByRole('alert')).toHaveTextContent('Give a whole number from 1 up');
  await userEvent.clear(screen.getByLabelText(/^Fleet memory/));
  expect(screen.queryByRole('alert')).toBeNull();
  await userEvent.type(screen.getByLabelText(/^Fleet memory/), '1024');
  expect(options().jsonData).toEqual({ cacheMegabytes: 0, stateMegabytes: '1024' });
});

test('a length of time is judged by the back end', async () => {
  routes['settings/check'] = (sent) => ({
    problems: (sent as Settings).lateSeconds === 'soon' ? { lateSeconds: 'No length.' } : {},
  });
  await edit({ jsonData: { timeoutSeconds: '1m', lateSeconds: 'soon' }, secureJsonFields: {} });
  expect(await screen.findByRole('alert', {}, { timeout: 5000 })).toHaveTextContent('No length.');
  await userEvent.clear(screen.getByLabelText(/^Late rows/));
  expect(screen.queryByRole('alert')).toBeNull();
});

test('the address under Host claims no connection', async () => {
  routes['connection/parse'] = () => ({ host: 'db:4003' });
  await edit({ jsonData: { host: 'db' }, secureJsonFields: {} });
  expect(await screen.findByText(/db:4003/, {}, { timeout: 5000 })).toHaveTextContent(
    /^Read as .* Only Save & test tries it/
  );
});

test('after a save, nothing that was found in the old database stays', async () => {
  routes.setup = () => ({ steps: [{ title: 'Create it', entries: [], notes: [], done: true }], problems: {} });
  routes['setup/checklist'] = () => [{ title: 'First row', state: 'done' }];
  routes['mapping/tables'] = () => ({ tables: [{ name: 'old_log' }] });
  await edit({ jsonData: { table: 'events' }, secureJsonFields: {} });
  await userEvent.click(screen.getByText('Show the steps'));
  const found = ['Done', 'First row', 'old_log', /has the full-link layout/];
  for (const text of found) {
    await screen.findByText(text, {}, { timeout: 5000 });
  }

  await userEvent.type(screen.getByLabelText(/^Database/), 'b');
  routes = {};
  save();
  expect(found.filter((text) => screen.queryByText(text))).toEqual([]);
  expect(call.mock.lastCall?.at(-1)).toMatchObject({ headers: { 'X-Grafana-NoCache': 'true' } });
});

test('a wrong filter of the scope is marked before any save', async () => {
  const check = jest.fn(() => ({ problems: { 'filters[1]': 'No regex.' } }));
  routes['settings/check'] = check;
  const scope = [
    { field: 'user', op: '=', values: ['a'] },
    { field: 'clientid', op: '=~', values: ['('] },
  ];
  await edit({ jsonData: { scope }, secureJsonFields: {} });
  const problem = await screen.findByText('No regex.', {}, { timeout: 5000 });
  expect(check).toHaveBeenCalledWith({ scope });
  expect(screen.getByText('(').compareDocumentPosition(problem)).toBe(Node.DOCUMENT_POSITION_FOLLOWING);
});

test("the scope offers the table's values, and only the fields that it takes", async () => {
  const query = jest.fn(() => of({ data: [createDataFrame({ fields: [{ name: 'value', values: ['tenant-a'] }] })] }));
  setDataSourceSrv({ get: async () => ({ query }) } as unknown as DataSourceSrv);
  const options = await edit({ jsonData: { scope: [{ field: 'user', op: '=', values: [] }] }, secureJsonFields: {} });
  await userEvent.click(screen.getByLabelText('Filter 1 values'));
  await userEvent.click(await screen.findByText('tenant-a', {}, { timeout: 5000 }));
  expect(options().jsonData.scope).toEqual([{ field: 'user', op: '=', values: ['tenant-a'] }]);

  await userEvent.click(screen.getByLabelText('Filter 1 field'));
  const offered = ['topic', 'payload_size', 'payload', 'client.ip'].filter((name) =>
    within(screen.getByRole('listbox')).queryByText(name)
  );
  expect(offered).toEqual(['topic', 'payload_size']);
});

test('provisioned strings are read as the back end reads them', async () => {
  const scope = '[{"field": "username", "op": "=", "values": "tenant-a"}]';
  await edit({ jsonData: { host: 'db', allowRawSql: 'True', scope }, secureJsonFields: {} });
  expect(screen.getByLabelText(/^Allow raw SQL.*payloads/)).toBeChecked();
  expect(screen.getByText('tenant-a')).toBeVisible();
});

test('a scope cannot name a property', async () => {
  const scope = [{ field: 'client.attr.tenant', op: '=', values: ['a'] }];
  await edit({ jsonData: { host: 'db', scope }, secureJsonFields: {} });
  expect(screen.getByRole('alert')).toHaveTextContent('There is no field "client.attr.tenant" here');
});

test('a scope keeps its not', async () => {
  const scope = '[{"field": "username", "op": "prefix", "not": "true", "values": ["ops-"]}]';
  const options = await edit({ jsonData: { host: 'db', scope }, secureJsonFields: {} });
  expect(screen.getByText('not prefix')).toBeVisible();
  await userEvent.type(screen.getByRole('combobox', { name: 'Filter 1 values' }), 'test-{Enter}');
  expect(options().jsonData.scope).toEqual([{ field: 'username', op: 'prefix', not: true, values: ['ops-', 'test-'] }]);
});

test('the proxy is offered where Grafana has one', async () => {
  config.secureSocksDSProxyEnabled = true;
  const options = await edit({ jsonData: {}, secureJsonFields: {} });
  await userEvent.click(screen.getByLabelText(/^Secure SOCKS proxy/));
  expect(options().jsonData).toEqual({ enableSecureSocksProxy: true });
});
