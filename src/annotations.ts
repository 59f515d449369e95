import {
  type AnnotationSupport,
  createDataFrame,
  type DataFrame,
  DataFrameView,
  dateTimeFormat,
  type Field,
  FieldType,
  textUtil,
  type TimeRange,
} from '@grafana/data';
import { named } from './catalog';
import { AnnotationEditor, asAnnotationQuery } from './editor/AnnotationEditor';
import { ANNOTATION_PRESETS } from './query/examples';
import type { AuditQuery } from './types';

export const annotationSupport: AnnotationSupport<AuditQuery> = {
  QueryEditor: AnnotationEditor,
  getDefaultQuery: () => ANNOTATION_PRESETS[0]?.query ?? {},
  prepareQuery: ({ target }) => ({ ...asAnnotationQuery(target), purpose: 'annotations' }),
};

type Row = Record<string, string | number | null | undefined>;

const DETAILS = ['topic', 'publisher', 'subscriber', 'username', 'peername', 'msg_id'];

// Grafana shows an annotation's title and text as HTML.
const html = (...words: Array<Row[string]>) => textUtil.escapeHtml(words.filter((word) => word ?? false).join(' '));

function mark(row: Row, shown: Field[]): Row {
  const usual = DETAILS.filter((name) => row[name] && row[name] !== row.clientid && !named(shown, name));
  const details = [
    ...usual.map((name) => `${name}: ${row[name]}`),
    ...shown
      .filter(({ name }) => (row[name] ?? '') !== '')
      .map(({ name, type }) => `${name}: ${type === FieldType.time ? dateTimeFormat(row[name] ?? 0) : row[name]}`),
  ];
  return {
    ...row,
    timeEnd: row.end,
    title: html(row.event ?? row.outcome, row.clientid),
    text: [row.meaning, ...details]
      .filter(Boolean)
      .map((line) => html(line))
      .join('<br>'),
    tags: [row.reason, row.class, row.action, row.result].filter(Boolean).join(','),
  };
}

/**
 * Adds the fields that Grafana looks for, and keeps the rest for its field mapping. An annotation has nowhere to show
 * a warning or an error, so each becomes a mark of its own, where the others begin.
 */
export function toAnnotations(frame: DataFrame, range: TimeRange, show: string[], error?: string): DataFrame {
  const names = frame.fields.map((field) => field.name);
  if (names.includes('text') || (names.length > 0 && !names.includes('time'))) {
    return frame;
  }
  const shown = [...new Set(show.flatMap((name) => named(frame.fields, name) ?? []))];
  const marks = new DataFrameView<Row>(frame).toArray().map((row) => mark(row, shown));
  const start = marks.length
    ? marks.reduce((min, row) => Math.min(min, Number(row.time)), Infinity)
    : range.from.valueOf();
  const warnings = frame.meta?.notices?.filter(({ severity }) => severity === 'warning').map(({ text }) => text) ?? [];
  for (const text of error ? [error] : warnings) {
    marks.push({ time: start, title: 'These annotations are incomplete', text: html(text), tags: 'notice' });
  }
  const added = [
    ...['time', 'timeEnd'].map((name) => ({ name, type: FieldType.time })),
    ...['title', 'text', 'tags'].map((name) => ({ name, type: FieldType.string })),
  ];
  const kept = frame.fields.filter((field) => !added.some(({ name }) => name === field.name));
  const fields = [...added, ...kept].map(({ name, type }) => ({
    name,
    type,
    values: marks.map((row) => (name === 'tags' ? row.tags || null : (row[name] ?? null))),
  }));
  return createDataFrame({ refId: frame.refId, meta: frame.meta, fields });
}
