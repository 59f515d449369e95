// The histogram above Explore's logs: every event of the range by level, not only the lines that were fetched.
import type { DataFrame, DataQueryRequest, Field } from '@grafana/data';
import type { Source } from '../source';
import { ask } from '../query/ask';
import { hasView } from '../query/saved';
import type { AuditQuery } from '../types';

const BARS = 200;

export function volumeQuery(query: AuditQuery): AuditQuery | undefined {
  return hasView(query, 'logs') && !query.hide
    ? { ...query, refId: `log-volume-${query.refId}`, purpose: 'logsVolume' }
    : undefined;
}

export async function logsVolume(
  datasource: Source,
  query: AuditQuery,
  request: DataQueryRequest<AuditQuery>
): Promise<DataFrame[]> {
  const frames = await ask(
    datasource,
    { ...query, purpose: undefined, view: 'series', measure: 'count', limit: undefined, groupBy: ['severity'] },
    { ...request, maxDataPoints: BARS }
  );
  // Grafana colours the bars by a label called level.
  const byLevel = (field: Field) =>
    field.labels?.severity ? { ...field, labels: { level: field.labels.severity } } : field;
  return frames
    .filter(({ fields }) => fields.length > 0)
    .map((frame) => ({ ...frame, fields: frame.fields.map(byLevel) }));
}
