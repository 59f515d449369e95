import type { AdHocVariableFilter, ScopedVars } from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';
import type { AuditQuery, Filter } from '../types';
import { type CutList, cutList } from './cutVariables';
import { emptyVariable, isLeftBlank, listsNothing, type Variable } from './emptyVariables';
import { interpolateSql } from './interpolateSql';
import { isLiteral, looksLikeVariable } from './literals';
import { testOf } from './ops';
import { asList, withCleanKeys } from './saved';
import { readThreshold } from './threshold';

/** As a variable's custom all value, this turns the filter off, so that values past the end of the list count too. */
export const ALL = '$__all';

// MQTT forbids NUL in ids and topics, so it can mark where a variable stood.
const HOLE = '\u0000';

interface Expansion extends Pick<Filter, 'error' | 'warning'> {
  values: string[];
  isAll?: boolean;
  /** The variable that left the text with no values. */
  empty?: string;
}

/** Gives one value for each choice of the variables in a text. Nothing is joined or split: ids may hold commas. */
function expand(text: string, scopedVars: ScopedVars, filter?: Filter): Expansion {
  const empty = emptyVariable(text, scopedVars);
  if (empty) {
    return { values: [], empty };
  }
  const choices: string[][] = [];
  const cuts: CutList[] = [];
  let isBlank = false;
  const template = getTemplateSrv().replace(text, scopedVars, (value: unknown, variable: Variable) => {
    choices.push([value].flat().map(String));
    cuts.push(...asList(filter && Array.isArray(value) ? cutList(variable.name, value.length, filter) : undefined));
    isBlank = isLeftBlank(value, variable);
    return HOLE;
  });
  // Grafana passes a custom all value by the formatter, which tells it from a device of that name.
  if (template === ALL && text !== ALL) {
    const warning = `The variable ${text} has no values, and All turns its filter off: this answer is not narrowed by it.`;
    return { values: [], isAll: true, warning: listsNothing(text) ? warning : undefined };
  }
  if (template.includes(ALL) && !text.includes(ALL)) {
    const error = `"${text}" cannot be used with All: give the variable a filter of its own, such as on topic.2.`;
    return { values: [], error };
  }
  if (template === HOLE && isBlank) {
    return { values: [] };
  }
  if (template === HOLE && cuts[0]?.isEverything) {
    return { values: [], isAll: true };
  }
  const [start = '', ...rest] = template.split(HOLE);
  return {
    values: choices.reduce(
      (texts, values, i) => texts.flatMap((soFar) => values.map((value) => soFar + value + rest[i])),
      [start]
    ),
    warning: cuts[0]?.warning,
  };
}

/** The back end takes no values to mean no filter, so it is told when that is not what they mean. */
function combine(parts: Expansion[]): Pick<Filter, 'values' | 'error' | 'warning'> {
  const first = (key: 'error' | 'warning' | 'empty') => parts.find((part) => part[key])?.[key];
  const warning = first('warning');
  if (parts.some(({ isAll }) => isAll)) {
    return { values: [], ...(warning && { warning }) };
  }
  const values = parts.flatMap((part) => part.values);
  const empty = values.length === 0 ? first('empty') : undefined;
  const nothing = empty && `The variable $${empty} has no values. Widen the time range, or check its query.`;
  const error = first('error') ?? nothing;
  return { values, ...(error && { error }), ...(warning && { warning }) };
}

function expandVariables(query: AuditQuery, scopedVars: ScopedVars): AuditQuery {
  const expandAll = (texts?: string[], filter?: Filter) =>
    combine(
      asList(texts).map((text) =>
        typeof text === 'string' && looksLikeVariable(text) && !isLiteral(query, text)
          ? expand(text, scopedVars, filter)
          : { values: [text] }
      )
    );
  const { refId, rawSql, ...rest } = query;
  const texts = Object.entries(rest).filter((entry): entry is [string, string] => typeof entry[1] === 'string');
  // What cannot be expanded is sent as it is, for the back end to refuse.
  const expandNames = (names?: string[]) => {
    const { values, error } = expandAll(names);
    return error ? names : values;
  };
  const expandOne = (text: string) => {
    const { values, error } = expandAll([text]);
    return error || values.length > 1 ? text : (values[0] ?? '');
  };
  // One that is saved as text is among the texts.
  const having = typeof query.having === 'object' ? readThreshold(query.having) : undefined;
  return {
    ...query,
    ...Object.fromEntries(texts.map(([key, text]) => [key, getTemplateSrv().replace(text, scopedVars)])),
    ...(rawSql && { rawSql: interpolateSql(rawSql, scopedVars) }),
    groupBy: expandNames(query.groupBy),
    ...(query.show && { show: expandNames(query.show) }),
    ...(query.beside && { beside: expandNames(query.beside) }),
    ...(having &&
      looksLikeVariable(having.op + having.value) && {
        having: { op: expandOne(having.op), value: expandOne(having.value) },
      }),
    filters: asList(query.filters).map((filter) => ({
      ...filter,
      ...(typeof filter.field === 'string' && { field: getTemplateSrv().replace(filter.field, scopedVars) }),
      ...expandAll(filter.values, filter),
    })),
  };
}

function fromAdHoc({ key, operator, value, values }: AdHocVariableFilter): Filter {
  const anyOf = operator.endsWith('|');
  return { field: key, op: anyOf ? operator.slice(0, -1) : operator, values: anyOf && values ? values : [value] };
}

/** Grafana does this twice to a panel that is opened in Explore, so the result is literal and no filter is repeated. */
export function interpolate(saved: AuditQuery, scopedVars: ScopedVars, adHoc: AdHocVariableFilter[] = []): AuditQuery {
  const query = withCleanKeys(saved);
  const all = [...asList(query.adhocFilters), ...adHoc.map(fromAdHoc)];
  const distinct = new Map(
    all.map((filter) => [JSON.stringify([filter.field, testOf(filter), filter.values]), filter])
  );
  return {
    ...(query.literal ? query : expandVariables(query, scopedVars)),
    ...(distinct.size > 0 && { adhocFilters: [...distinct.values()] }),
    literal: true,
  };
}
