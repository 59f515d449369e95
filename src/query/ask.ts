import { CoreApp, type DataFrame, type DataQueryRequest, dateTime, type TimeRange } from '@grafana/data';
import { lastValueFrom } from 'rxjs';
import type { AuditDataSource } from '../datasource';
import type { AnswerMeta, AuditQuery, Changes } from '../types';

let asked = 0;

/** Runs a query of the front end's own. Grafana cancels a request whose id is used again, so each has a new one. */
export async function ask(
  datasource: AuditDataSource,
  query: Changes,
  request: Partial<DataQueryRequest<AuditQuery>> & { range: TimeRange }
): Promise<DataFrame[]> {
  const response = await lastValueFrom(
    datasource.query({
      app: CoreApp.Unknown,
      interval: '',
      intervalMs: 0,
      scopedVars: {},
      startTime: Date.now(),
      timezone: 'utc',
      hideFromInspector: true,
      ...request,
      requestId: `emqx-audit-${++asked}`,
      targets: [{ ...query, refId: query.refId ?? 'A' }],
    })
  );
  const [error] = response.errors ?? [];
  if (error) {
    throw new Error(error.message);
  }
  return response.data;
}

export function between(fromMs: number, toMs: number): TimeRange {
  const raw = { from: dateTime(fromMs), to: dateTime(toMs) };
  return { ...raw, raw };
}

export function column<T>(frame: DataFrame | undefined, name: string): T[] {
  return frame?.fields.find((field) => field.name === name)?.values ?? [];
}

export function metaOf(frame: DataFrame | undefined): AnswerMeta {
  return frame?.meta?.custom ?? {};
}
