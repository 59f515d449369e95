// Reads saved JSON as the back end does: what was written by hand or provisioned is seldom in its clean form.
import type { AuditQuery, Filter, Settings } from '../types';

export function asList<T>(saved: T | T[] | undefined | null): T[] {
  return Array.isArray(saved) ? saved : saved === undefined || saved === null ? [] : [saved];
}

export function asText(saved: unknown): string {
  return saved === undefined || saved === null ? '' : String(saved);
}

export function isOn(saved: unknown): boolean {
  return /^(true|t|1)$/i.test(asText(saved).trim());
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
