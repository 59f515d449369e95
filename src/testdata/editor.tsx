import type { PanelData } from '@grafana/data';
import { render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { useState } from 'react';
import { NEVER } from 'rxjs';
import { QueryEditor } from '../editor/QueryEditor';
import type { Source } from '../source';
import type { AuditQuery } from '../types';
import catalog from './catalog.json';

/** Shows an editor, and gives a way to read the query that it last saved. */
export function edit(initial: Partial<AuditQuery>, routes = {}, data?: PanelData, Editor = QueryEditor) {
  const saved = jest.fn();
  const datasource = {
    settings: {},
    query: () => NEVER,
    getCatalog: async () => catalog,
    getTables: async () => [{ name: 'mqtt_audit_logs', layout: 'audit', events: [], fields: {} }],
    ...routes,
  } as unknown as Source;
  function Panel() {
    const [query, setQuery] = useState<AuditQuery>({ refId: 'A', ...initial });
    saved(query);
    return <Editor datasource={datasource} query={query} data={data} onChange={setQuery} onRunQuery={() => {}} />;
  }
  render(<Panel />);
  return () => saved.mock.lastCall[0];
}

export async function choose(label: string, option: string) {
  await userEvent.click(await screen.findByRole('combobox', { name: new RegExp(`^${label}`) }));
  await userEvent.click(await screen.findByRole('option', { name: new RegExp(`^${option}`) }));
}
