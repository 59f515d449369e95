import type { AdHocVariableFilter, ScopedVars } from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';
import type { AuditQuery, Filter } from './types';

// MQTT forbids NUL in ids and topics, so it can mark where a variable stood.
const HOLE = '\u0000';

/** Gives one value for each choice of the variables in a text. Nothing is joined or split: ids may hold commas. */
function expand(text: string, scopedVars: ScopedVars): string[] {
  const choices: string[][] = [];
  const template = getTemplateSrv().replace(text, scopedVars, (value: unknown) => {
    choices.push([value].flat().map(String));
    return HOLE;
  });
  if (template === HOLE && choices[0]?.length === 1 && choices[0][0] === '') {
    return []; // A blank text box asks for everything.
  }
  const [start = '', ...rest] = template.split(HOLE);
  return choices.reduce(
    (texts, values, i) => texts.flatMap((soFar) => values.map((value) => soFar + value + rest[i])),
    [start]
  );
}

function fromAdHoc({ key, operator, value, values }: AdHocVariableFilter): Filter {
  const anyOf = operator.endsWith('|');
  return { field: key, op: anyOf ? operator.slice(0, -1) : operator, values: anyOf && values ? values : [value] };
}

/** Reads a list as the back end does: JSON that was written by hand may hold one value in its place. */
export function asList<T>(saved: T | T[] | undefined | null): T[] {
  return Array.isArray(saved) ? saved : saved === undefined || saved === null ? [] : [saved];
}

export function interpolate(query: AuditQuery, scopedVars: ScopedVars, adHoc: AdHocVariableFilter[] = []): AuditQuery {
  const expandAll = (texts?: string[]) =>
    asList(texts).flatMap((text) => (typeof text === 'string' ? expand(text, scopedVars) : text));
  return {
    ...query,
    table: query.table && getTemplateSrv().replace(query.table, scopedVars),
    groupBy: expandAll(query.groupBy),
    filters: [
      ...asList(query.filters).map((filter) => ({ ...filter, values: expandAll(filter.values) })),
      ...adHoc.map(fromAdHoc),
    ],
  };
}
