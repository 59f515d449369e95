// Links for Explore's logs and totals. Frames of the rows view bring their own, and dashboards link to each other.
import { type DataFrame, DataFrameType, type DataLink, type Field, FieldType, type Labels } from '@grafana/data';
import type { AuditDataSource } from '../datasource';
import { column, metaOf } from '../query/ask';

import type { Changes } from '../types';

const WEEK_SECONDS = 7 * 24 * 60 * 60;

const toClient = { title: "Client's timeline", field: 'client', asks: { queryType: 'events', view: 'logs' } };
// The line may come long after the publish.
const toTrace = {
  title: 'Trace this message',
  field: 'msg_id',
  asks: { queryType: 'trace', followSeconds: WEEK_SECONDS },
};

const TARGETS = new Map<string, { title: string; field: string; asks: Changes }>([
  ['clientid', toClient],
  ['publisher', toClient],
  ['subscriber', toClient],
  ['msg_id', toTrace],
]);

/** A log line's labels cannot carry links, so each that has somewhere to go also becomes a field. */
function labelFields(frame: DataFrame): Field[] {
  const labels = column<Labels>(frame, 'labels');
  return [...TARGETS.keys()]
    .filter((name) => labels.some((line) => name in line) && !frame.fields.some((field) => field.name === name))
    .map((name) => ({ name, type: FieldType.string, config: {}, values: labels.map((line) => line[name] ?? null) }));
}

export function withLinks(datasource: AuditDataSource, frame: DataFrame): DataFrame {
  const isLogs = frame.meta?.type === DataFrameType.LogLines;
  if (!isLogs && frame.meta?.type !== DataFrameType.NumericLong) {
    return frame;
  }
  const fields = [...frame.fields, ...(isLogs ? labelFields(frame) : [])].map((field) => {
    const target = TARGETS.get(field.name);
    if (!target || field.config.links?.length) {
      return field;
    }
    const { title, asks } = target;
    const filters = [{ field: target.field, op: '=', values: ['${__value.raw}'] }];
    const query = { refId: 'A', ...asks, table: metaOf(frame).table, filters, literal: true };
    const link: DataLink = {
      title,
      url: '',
      internal: { datasourceUid: datasource.uid, datasourceName: datasource.name, query },
    };
    return { ...field, config: { ...field.config, links: [link] } };
  });
  return { ...frame, fields };
}
