import type { DataFrame, DataQueryRequest } from '@grafana/data';
import type { Asked, AuditQuery } from '../types';
import { interpolate } from './interpolate';
import { withCleanKeys } from './saved';

type Circumstances = Pick<DataQueryRequest, 'range'> &
  Partial<Pick<DataQueryRequest, 'scopedVars' | 'filters' | 'timezone'>>;

/** Grafana does not tell a back end the dashboard's time zone, so it travels in each query. */
export function withZone(saved: AuditQuery, timezone: string | undefined): AuditQuery {
  const query = withCleanKeys(saved);
  const zone = !timezone || timezone === 'browser' ? Intl.DateTimeFormat().resolvedOptions().timeZone : timezone;
  return { ...query, timezone: query.timezone || zone };
}

/** What the back end gets for a query, with the values that its variables have now. */
export function askedOf(query: AuditQuery, { range, scopedVars = {}, filters, timezone }: Circumstances): Asked {
  return {
    query: interpolate(withZone(query, timezone), scopedVars, filters),
    from: range.from.valueOf(),
    to: range.to.valueOf(),
  };
}

export function withAsked(frame: DataFrame, asked: Asked | undefined): DataFrame {
  return { ...frame, meta: { ...frame.meta, custom: { ...frame.meta?.custom, asked } } };
}
