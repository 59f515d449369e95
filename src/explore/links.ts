// Links for Explore's logs and totals. Frames of the rows view bring their own, and dashboards link to each other.
import { type DataFrame, DataFrameType, type DataLink, type Field, FieldType, type Labels } from '@grafana/data';
import type { Catalog } from '../catalog';
import type { Source } from '../source';
import { column, metaOf } from '../query/ask';
import { hasReserved, valueOf } from './reserved';

/** A log line's labels cannot carry links, so each that has somewhere to go also becomes a field. */
function labelFields(frame: DataFrame, names: string[]): Field[] {
  const labels = column<Labels>(frame, 'labels');
  return names
    .filter((name) => labels.some((line) => name in line) && !frame.fields.some((field) => field.name === name))
    .map((name) => ({ name, type: FieldType.string, config: {}, values: labels.map((line) => line[name] ?? null) }));
}

/** Grafana links a whole column or none of it. So where a group has no value, the links get a column with a gap there. */
function linkColumn(field: Field, link: DataLink): Field {
  return {
    name: `${field.name}_link`,
    type: field.type,
    config: { displayNameFromDS: `${field.config.displayNameFromDS ?? field.name}: ${link.title}`, links: [link] },
    values: field.values.map(valueOf),
  };
}

export function withLinks(datasource: Source, frame: DataFrame, catalog: Catalog): DataFrame {
  const isLogs = frame.meta?.type === DataFrameType.LogLines;
  if (!isLogs && frame.meta?.type !== DataFrameType.NumericLong) {
    return frame;
  }
  const targets = new Map(Object.entries(catalog.links));
  const fields = [...frame.fields, ...(isLogs ? labelFields(frame, [...targets.keys()]) : [])].flatMap((field) => {
    const target = targets.get(field.name)?.[0];
    if (!target || field.config.links?.length) {
      return field;
    }
    const filters = [{ field: target.filter, op: '=', values: ['${__value.raw}'] }];
    const query = { refId: 'A', ...target.query, table: metaOf(frame).table, filters, literal: true };
    const link: DataLink = {
      title: target.title,
      url: '',
      internal: { datasourceUid: datasource.uid, datasourceName: datasource.name, query },
    };
    return hasReserved(frame, field)
      ? [field, linkColumn(field, link)]
      : { ...field, config: { ...field.config, links: [link] } };
  });
  return { ...frame, fields };
}
