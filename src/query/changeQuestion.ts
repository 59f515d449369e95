import { type Catalog, fieldsFor, findField, named, type Question } from '../catalog';
import type { AuditQuery, Filter } from '../types';
import { holdsVariable } from './literals';
import { asList, valuesOf } from './saved';

/** Keeps all that the next question can use, and keys that the catalog does not know. */
export function changeQuestion(
  catalog: Catalog,
  query: AuditQuery,
  next: Question
): { query: AuditQuery; removed: Filter[] } {
  const filterFields = fieldsFor(catalog, next, 'filterFields');
  const groupFields = fieldsFor(catalog, next, 'groupFields');
  const applies = (filter: Filter) => Boolean(findField(filterFields, filter.field));
  const filters = asList(query.filters);

  const changed: AuditQuery = {
    ...query,
    queryType: next.name,
    view: named(next.views, query.view)?.name,
    measure: named(next.measures, query.measure)?.name,
    groupBy:
      query.groupBy && asList(query.groupBy).filter((name) => holdsVariable(name) || findField(groupFields, name)),
    filters: query.filters && filters.filter(applies),
  };
  for (const { name } of named(catalog.questions, query.queryType)?.options ?? []) {
    const option = named(next.options, name);
    if (!option || option.choices?.includes(String(query[name])) === false) {
      delete changed[name];
    }
  }
  return { query: changed, removed: filters.filter((filter) => !applies(filter) && valuesOf(filter).length > 0) };
}

export function describeFilter(filter: Filter): string {
  return `${filter.field} ${filter.op || '='} ${valuesOf(filter)
    .map((value) => JSON.stringify(value))
    .join(', ')}`;
}
