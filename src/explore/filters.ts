// "Filter for" and "filter out", on a log line's field or a table's cell.
import { type DataFrame, DataFrameType, FieldType, type QueryFilterOptions } from '@grafana/data';
import { type Catalog, fieldsFor, findField, named } from '../catalog';
import { withFilters } from '../query/literals';
import { testOf } from '../query/ops';
import { asList, valuesOf } from '../query/saved';
import type { AuditQuery, Filter } from '../types';
import { hasReserved } from './reserved';

type Op = '=' | '!=';

/** Gives a table's cells their filter buttons, in the columns that the question can filter by. */
export function withFilterButtons(frame: DataFrame, catalog: Catalog, query: AuditQuery | undefined): DataFrame {
  const question = named(catalog.questions, query?.queryType);
  if (!question || frame.meta?.type === DataFrameType.LogLines) {
    return frame;
  }
  const filterable = fieldsFor(catalog, question, 'filterFields');
  const fields = frame.fields.map((field) =>
    field.type === FieldType.string && findField(filterable, field.name) && !hasReserved(frame, field)
      ? { ...field, config: { ...field.config, filterable: true } }
      : field
  );
  return { ...frame, fields };
}

/** A filter that also allows other values does not say the same, unless it is one that excludes. */
function says(filter: Filter, op: Op, { key, value = '' }: QueryFilterOptions): boolean {
  const values = valuesOf(filter);
  return (
    filter.field === key && testOf(filter) === op && values.includes(value) && (op === '!=' || values.length === 1)
  );
}

export function hasFilter(query: AuditQuery, op: Op, clicked: QueryFilterOptions): boolean {
  return asList(query.filters).some((filter) => says(filter, op, clicked));
}

function without(filters: Filter[], op: Op, clicked: QueryFilterOptions): Filter[] {
  return filters.flatMap((filter) => {
    const values = valuesOf(filter).filter((value) => value !== clicked.value);
    return !says(filter, op, clicked) ? [filter] : values.length > 0 ? [{ ...filter, values }] : [];
  });
}

export function addFilter(query: AuditQuery, op: Op, clicked: QueryFilterOptions): AuditQuery {
  const { key: field, value } = clicked;
  if (!field || value === undefined || hasFilter(query, op, clicked)) {
    return query;
  }
  const filters = without(asList(query.filters), op === '=' ? '!=' : '=', clicked);
  return withFilters(query, [...filters, { field, op, values: [value] }], { values: [value], literal: true });
}

export function toggleFilter(query: AuditQuery, op: Op, clicked: QueryFilterOptions): AuditQuery {
  return hasFilter(query, op, clicked)
    ? withFilters(query, without(asList(query.filters), op, clicked))
    : addFilter(query, op, clicked);
}
