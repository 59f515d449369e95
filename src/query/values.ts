// The values that fields really have, for pickers.
import {
  type DataSourceGetTagKeysOptions,
  type DataSourceGetTagValuesOptions,
  escapeRegex,
  getDefaultTimeRange,
  type MetricFindValue,
  type TimeRange,
} from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';
import { namesOf } from '../catalog';
import type { Source } from '../source';
import type { AuditQuery, Filter } from '../types';
import { ask, column, metaOf } from './ask';
import { candidates } from './coverage';

export interface Search {
  field: string;
  typed: string;
  /** Only rows of these events are searched. */
  events?: string[];
}

export interface Found {
  values: string[];
  more: boolean;
}

export type Suggest = (search: Search) => Promise<Found>;

const SUGGESTIONS = 50;

/** A field that is for filters only is offered the values of its main part. */
const MAIN_PARTS = new Map([
  ['client', 'clientid'],
  ['user', 'username'],
]);
const listed = (field: string) => MAIN_PARTS.get(field) ?? field;

export function suggester(datasource: Source, table: string | undefined, range: TimeRange): Suggest {
  return async ({ field, typed, events = [] }) => {
    const patterns = typed ? [`(?is).*${escapeRegex(typed)}.*`] : [];
    const filters: Filter[] = [
      { field: listed(field), op: '=~', values: patterns },
      { field: 'event', op: '=', values: events },
    ];
    const query = {
      queryType: 'values',
      field: listed(field),
      table,
      filters,
      literalValues: patterns,
      limit: SUGGESTIONS,
    };
    const [frame] = await ask(datasource, query, { range });
    return { values: column(frame, 'value'), more: Boolean(metaOf(frame).notices?.includes('truncated')) };
  };
}

/** The table of a dashboard's panels, if they agree on one. */
function tableOf(queries: AuditQuery[] = []): string | undefined {
  const names = new Set(queries.map((query) => getTemplateSrv().replace(query.table ?? '')));
  return (names.size === 1 && [...names][0]) || undefined;
}

export async function adHocKeys(
  datasource: Source,
  options?: DataSourceGetTagKeysOptions<AuditQuery>
): Promise<MetricFindValue[]> {
  const [catalog, all] = await Promise.all([datasource.getCatalog(), datasource.getTables()]);
  const tables = candidates(all, tableOf(options?.queries) ?? datasource.settings.table);
  return catalog.fields
    .filter((field) => field.type !== 'time' && tables.some((table) => table.fields[field.name]))
    .flatMap(namesOf)
    .filter((name) => !name.endsWith('.NAME'))
    .map((text) => ({ text }));
}

export async function adHocValues(
  datasource: Source,
  { key, filters, queries, timeRange }: DataSourceGetTagValuesOptions<AuditQuery>
): Promise<MetricFindValue[]> {
  const range: TimeRange = timeRange ?? getDefaultTimeRange();
  const query = { queryType: 'values', field: listed(key), table: tableOf(queries), literal: true };
  const [frame] = await ask(datasource, query, { range, filters: filters.filter((filter) => filter.key !== key) });
  return column<string>(frame, 'value').map((text) => ({ text, value: text }));
}
