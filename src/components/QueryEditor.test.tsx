import { render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { useState } from 'react';
import type { AuditDataSource } from '../datasource';
import catalog from '../testdata/catalog.json';
import type { AuditQuery } from '../types';
import { QueryEditor } from './QueryEditor';

function edit(initial: Partial<AuditQuery>, routes = {}) {
  const saved = jest.fn();
  const datasource = {
    getCatalog: async () => catalog,
    getTables: async () => [{ name: 'mqtt_audit_logs', layout: 'audit' }],
    ...routes,
  } as unknown as AuditDataSource;
  function Panel() {
    const [query, setQuery] = useState<AuditQuery>({ refId: 'A', ...initial });
    saved(query);
    return <QueryEditor datasource={datasource} query={query} onChange={setQuery} onRunQuery={() => {}} />;
  }
  render(<Panel />);
  return () => saved.mock.lastCall[0];
}

async function choose(label: string, option: string) {
  await userEvent.click(await screen.findByRole('combobox', { name: new RegExp(`^${label}`) }));
  await userEvent.click(await screen.findByRole('option', { name: new RegExp(`^${option}`) }));
}

test('a query is built by clicking', async () => {
  const query = edit({ queryType: 'drops' });
  await choose('Question', 'Ack ratio');
  await choose('View', 'totals');
  await choose('Table', 'mqtt_audit_logs');
  await choose('Group by', 'subscriber');
  await userEvent.click(screen.getByRole('button', { name: 'Add filter' }));
  await choose('Filter 1 field', 'topic The');
  await choose('Filter 1 op', 'topic');
  await userEvent.type(screen.getByRole('combobox', { name: 'Filter 1 values' }), 'a,b/#{Enter}A,B/# {Enter}');
  await userEvent.type(screen.getByLabelText('Ack window'), '30{Enter}');

  expect(query()).toEqual({
    refId: 'A',
    queryType: 'ackRatio',
    view: 'totals',
    table: 'mqtt_audit_logs',
    groupBy: ['subscriber'],
    filters: [{ field: 'topic', op: 'topic', values: ['a,b/#', 'A,B/# '] }],
    ackWindowSeconds: 30,
  });
});

test('only what applies is offered', async () => {
  edit({ queryType: 'denials' });
  expect(await screen.findByLabelText('Measure')).toHaveValue('count');
  expect(screen.queryByLabelText('Min. samples')).toBeNull();
  await choose('Measure', 'ratio');
  expect(screen.getByLabelText('Min. samples')).toBeVisible();
  await choose('View', 'rows');
  expect(screen.queryByLabelText('Measure')).toBeNull();
  expect(screen.getByLabelText('Order')).toBeVisible();
});

test('another question keeps the filters and unknown keys, and drops a view, measure or group that it lacks', async () => {
  const filters = [{ field: 'attr.site', op: '=', values: ['hq'] }];
  const query = edit({
    queryType: 'drops',
    view: 'logs',
    measure: 'ratio',
    groupBy: ['reason', 'topic.2'],
    filters,
    later: true,
  });
  await choose('Question', 'Ack ratio');
  expect(query()).toEqual({
    refId: 'A',
    queryType: 'ackRatio',
    measure: 'ratio',
    groupBy: ['topic.2'],
    filters,
    later: true,
  });
});

test('without the catalog, it says why and leaves the query alone', async () => {
  const query = edit(
    { queryType: 'drops', later: true },
    { getCatalog: () => Promise.reject({ status: 500, data: { message: 'Plugin unavailable' } }) }
  );
  expect(await screen.findByText('Plugin unavailable')).toBeVisible();
  expect(query()).toEqual({ refId: 'A', queryType: 'drops', later: true });
});

test('without the tables, it says why and still works', async () => {
  edit({ queryType: 'drops' }, { getTables: () => Promise.reject(new Error('The port is closed')) });
  expect(await screen.findByText('The port is closed')).toBeVisible();
  expect(screen.getByLabelText('Question')).toHaveValue('Dropped messages');
});
