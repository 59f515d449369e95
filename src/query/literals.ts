// Devices choose their own ids, so a value such as ${clientid} may be a variable or a device. The query says which.
import { getTemplateSrv } from '@grafana/runtime';
import type { AuditQuery, Filter } from '../types';
import { asList, valuesOf } from './saved';

export function looksLikeVariable(text: string): boolean {
  return /\$|\[\[/.test(text);
}

/** Whether Grafana would put something else in the text's place, on this page. */
export function holdsVariable(text: string): boolean {
  return looksLikeVariable(text) && getTemplateSrv().replace(text, {}, () => '') !== text;
}

export function isLiteral(query: AuditQuery, value: string): boolean {
  return Boolean(query.literal) || asList(query.literalValues).includes(value);
}

/** Values that have just been put in a filter. */
export interface Entry {
  values: string[];
  literal: boolean;
}

/** Replaces the filters. Values that were text stay text, and the query is open to variables from here on. */
export function withFilters(query: AuditQuery, filters: Filter[], entered?: Entry): AuditQuery {
  const fresh = new Set(entered?.values);
  const literalValues = [...new Set(filters.flatMap(valuesOf))].filter(
    (value) => looksLikeVariable(value) && (fresh.has(value) ? entered?.literal : isLiteral(query, value))
  );
  return { ...query, filters, literal: undefined, literalValues: literalValues.length ? literalValues : undefined };
}
