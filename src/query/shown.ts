// The further columns that the option show asks for, and by which the rows can be sorted too.
import { named, type Question } from '../catalog';
import type { AuditQuery } from '../types';
import { asNames, asText } from './saved';

export function shownOf(query: AuditQuery): string[] {
  return asNames(query.show);
}

/** A dashboard's variable says this where it names no field. */
export const isNone = (name: string) => name.toLowerCase() === 'none';

/** The columns that a question's rows can have without show. There are none if it has no rows. */
export function ownColumns(question: Question | undefined): string[] {
  return named(question?.options, 'sortBy')?.choices ?? [];
}

/** The columns that the query's rows have. */
export function columnsOf(question: Question | undefined, query: AuditQuery): string[] {
  return [...new Set([...ownColumns(question), ...shownOf(query).filter((name) => !isNone(name))])];
}

/** Sort by goes with the column that it names. */
export function withShown(question: Question | undefined, query: AuditQuery, names: string[]): AuditQuery {
  const changed: AuditQuery = { ...query, show: names };
  const sorts = (one: AuditQuery) =>
    columnsOf(question, one).some((name) => name.toLowerCase() === asText(query.sortBy).trim().toLowerCase());
  if (sorts(query) && !sorts(changed)) {
    delete changed.sortBy;
  }
  if (names.length === 0) {
    delete changed.show;
  }
  return changed;
}
