// Reads saved JSON as the back end does: what was written by hand or provisioned is seldom in its clean form.
import type { AuditQuery, Filter, Settings } from '../types';

export function asList<T>(saved: T | T[] | undefined | null): T[] {
  return Array.isArray(saved) ? saved : saved === undefined || saved === null ? [] : [saved];
}

export function asText(saved: unknown): string {
  return saved === undefined || saved === null ? '' : String(saved);
}

/** The back end also parts a list of names at commas. */
export function asNames(saved: unknown): string[] {
  return asList(saved)
    .flatMap((names) => asText(names).split(','))
    .map((name) => name.trim())
    .filter(Boolean);
}

export function isOn(saved: unknown): boolean {
  return /^(true|t|1)$/i.test(asText(saved).trim());
}

const fold = (key: string) => key.toLowerCase().replace(/[\s_-]/g, '');

/** The value of a key in any spelling. */
export function keyOf(saved: object, name: string): unknown {
  return Object.entries(saved).find(([key]) => fold(key) === fold(name))?.[1];
}

const MAIN_KEYS = [
  'queryType',
  'view',
  'measure',
  'table',
  'groupBy',
  'show',
  'having',
  'beside',
  'filters',
  'adhocFilters',
  'timezone',
  'rawSql',
];

/** Renames a key such as group_by, unless the query has the clean one too. */
export function withCleanKeys(query: AuditQuery, options: Array<{ name: string }> = []): AuditQuery {
  const names = [...MAIN_KEYS, ...options.map(({ name }) => name)];
  const cleanOf = (key: string) => names.find((name) => fold(name) === fold(key) && !(name in query));
  return Object.keys(query).some(cleanOf)
    ? (Object.fromEntries(Object.entries(query).map(([key, value]) => [cleanOf(key) ?? key, value])) as AuditQuery)
    : query;
}

export function valuesOf(filter: Filter): string[] {
  return asList(filter.values).map(String);
}

export function hasView(query: AuditQuery, view: string): boolean {
  return asText(query.view).trim().toLowerCase() === view;
}

/** Gives undefined for a scope that cannot be read. */
export function scopeOf({ scope }: Settings): Filter[] | undefined {
  try {
    const filters = asList<unknown>(typeof scope === 'string' ? JSON.parse(scope.trim() || '[]') : scope);
    return filters.every((filter) => filter && typeof filter === 'object') ? (filters as Filter[]) : undefined;
  } catch {
    return undefined;
  }
}

export function allowsRawSql(settings: Settings): boolean {
  return isOn(settings.allowRawSql) && scopeOf(settings)?.length === 0;
}
