// Without a custom all value, All is the values in a variable's list, and that list stops at its limit.
import { getTemplateSrv } from '@grafana/runtime';
import type { Changes, Filter } from '../types';
import { testOf } from './ops';
import { asList, asText, valuesOf } from './saved';

const DEFAULT_LIMIT = 1000;

interface Listing {
  name: string;
  query?: Changes | string;
  regex?: string;
  current?: { value?: unknown };
}

export interface CutList {
  /** Set if the whole list would hold every value of the filter's field, so that All asks for no filter. */
  isEverything: boolean;
  warning: string;
}

/** Describes a variable that is set to All, if it has so many values that its list is likely cut. */
export function cutList(name: string, count: number, filter: Filter): CutList | undefined {
  const variables: Listing[] = getTemplateSrv().getVariables();
  const { query, regex, current } = variables.find((other) => other.name === name) ?? {};
  if (typeof query !== 'object' || query.queryType !== 'values' || !asList(current?.value).includes('$__all')) {
    return undefined;
  }
  if (count < (Number(query.limit) || DEFAULT_LIMIT)) {
    return undefined;
  }
  const isNarrowed = Boolean(regex) || asList(query.filters).some((one) => valuesOf(one).length > 0);
  return {
    isEverything: !isNarrowed && testOf(filter) === '=' && filter.field === (asText(query.field) || 'clientid'),
    warning: `All in $${name} is only the first ${count} values, as its list is cut there. Raise the variable's Limit.`,
  };
}
