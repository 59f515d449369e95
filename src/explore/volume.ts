// The histogram above Explore's logs: every event of the range by level, not only the lines that were fetched.
import { type DataFrame, type DataQueryRequest, FieldType, type Labels, LogLevel } from '@grafana/data';
import type { Catalog } from '../catalog';
import type { AuditDataSource } from '../datasource';
import { ask, metaOf } from '../query/ask';
import { hasView } from '../query/saved';
import type { AuditQuery } from '../types';

const BARS = 200;

// The levels of event.SeverityOf, which a browser test holds these to. No event is rated by two of the groupings.
const CALM_CLASSES = ['clean', 'accepted', 'intended', 'unrouted'];
const WORRYING_EVENTS = ['alarm.activated', 'schema.validation_failed', 'message.transformation_failed'];
const GROUPINGS = [['event'], ['event', 'reason'], ['result']];

function levelOf({ event = '', reason, result }: Labels, catalog: Catalog): LogLevel {
  if (reason === undefined) {
    return result === 'deny' || WORRYING_EVENTS.includes(event) ? LogLevel.warning : LogLevel.info;
  }
  const family = catalog.reasons.filter((known) => known.events.includes(event));
  const known = family.find(({ name }) => name === reason);
  if (family.length === 0 || CALM_CLASSES.includes(known?.class ?? '')) {
    return LogLevel.info;
  }
  // Only drops have the class loss, which is also that of a drop whose reason is unknown.
  return family.some((other) => other.class === 'loss') ? LogLevel.error : LogLevel.warning;
}

export function volumeQuery(query: AuditQuery): AuditQuery | undefined {
  return hasView(query, 'logs') && !query.hide
    ? { ...query, refId: `log-volume-${query.refId}`, purpose: 'logsVolume' }
    : undefined;
}

const numbersOf = (frame: DataFrame) => frame.fields.find((field) => field.type === FieldType.number);

/** Counts each grouping by itself, since events that lack one field of several give no answer at all. */
export async function logsVolume(
  datasource: AuditDataSource,
  query: AuditQuery,
  request: DataQueryRequest<AuditQuery>
): Promise<DataFrame[]> {
  const countBy = (groupBy: string[], table = query.table) =>
    ask(
      datasource,
      { ...query, purpose: undefined, view: 'series', measure: 'count', limit: 1000, groupBy, table },
      { ...request, maxDataPoints: BARS }
    );
  const [[whole], catalog] = await Promise.all([countBy([]), datasource.getCatalog()]);
  const [times, totals] = whole?.fields ?? [];
  if (!whole || !times || !totals) {
    return [];
  }
  const parts = (await Promise.all(GROUPINGS.map((groupBy) => countBy(groupBy, metaOf(whole).table)))).flat();

  const sum = (level: LogLevel) => {
    const series = parts.map(numbersOf).filter((part) => levelOf(part?.labels ?? {}, catalog) === level);
    return times.values.map((_, i) => series.reduce((total, part) => total + (part?.values[i] ?? 0), 0));
  };
  const error = sum(LogLevel.error);
  const warning = sum(LogLevel.warning);
  // Rows that arrive between the statements could make this negative.
  const info = totals.values.map((total: number, i) => Math.max(0, total - (error[i] ?? 0) - (warning[i] ?? 0)));

  return Object.entries({ info, warning, error })
    .filter(([, values]) => values.some((count) => count > 0))
    .map(([level, values]) => ({ ...whole, fields: [times, { ...totals, labels: { level }, values }] }));
}
