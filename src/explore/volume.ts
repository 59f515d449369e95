// The histogram above Explore's logs: every event of the range by level, not only the lines that were fetched.
import { type DataFrame, type DataQueryRequest, type DataQueryResponse, type Field, FieldType } from '@grafana/data';
import { map, type Observable } from 'rxjs';
import type { Source } from '../source';
import { newRequestId } from '../query/ask';
import { hasView, withCleanKeys } from '../query/saved';
import type { AuditQuery } from '../types';

const BARS = 200;

export function volumeQuery(query: AuditQuery): AuditQuery | undefined {
  return hasView(query, 'logs') && !query.hide
    ? { ...query, refId: `log-volume-${query.refId}`, purpose: 'logsVolume' }
    : undefined;
}

export function logsVolume(datasource: Source, request: DataQueryRequest<AuditQuery>): Observable<DataQueryResponse> {
  const counted = { view: 'series', measure: 'count', groupBy: ['severity'] };
  const ofLines = { purpose: undefined, limit: undefined, order: undefined, show: undefined };
  const targets = request.targets.map((target) => ({ ...withCleanKeys(target), ...ofLines, ...counted }));
  // Grafana colours the bars by a label called level.
  const byLevel = (field: Field) =>
    field.labels?.severity ? { ...field, labels: { level: field.labels.severity } } : field;
  return datasource
    .query({ hideFromInspector: true, ...request, requestId: newRequestId(), targets, maxDataPoints: BARS })
    .pipe(
      map((response) => ({
        ...response,
        data: (response.data as DataFrame[])
          .filter(({ fields }) => fields.some(({ type }) => type === FieldType.time))
          .map((frame) => ({ ...frame, fields: frame.fields.map(byLevel) })),
      }))
    );
}
