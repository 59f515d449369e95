// The keys of a query that its question, view or measure has no use for.
import { type Catalog, named } from '../catalog';
import type { AuditQuery, Changes } from '../types';
import { allOptions, optionsInUse, viewOf } from './parts';

function unusedKeys(catalog: Catalog, query: AuditQuery): string[] {
  const question = named(catalog.questions, query.queryType);
  const view = viewOf(question, query);
  // A variable or a slip may stand for any view or measure.
  const isUnknown = (name: unknown, choices: Array<{ name: string }>) => Boolean(name) && !named(choices, name);
  if (!question || isUnknown(query.view, question.views)) {
    return [];
  }
  if (view?.aggregates && isUnknown(query.measure, question.measures)) {
    return [];
  }
  const used = optionsInUse(question, query);
  return [
    ...(view?.aggregates ? [] : ['measure', 'groupBy']),
    ...(question.raw ? ['table'] : []),
    ...allOptions(catalog).flatMap(({ name }) => (named(used, name) ? [] : [name])),
  ].filter((key) => key in query);
}

/** Parts a query into what it uses and the rest. Keys that the catalog does not know stay in it. */
export function splitLeftovers(catalog: Catalog, query: AuditQuery): { used: AuditQuery; leftovers: Changes } {
  const used = { ...query };
  const leftovers: Changes = {};
  // An option may go with one that has just gone.
  for (let keys = unusedKeys(catalog, used); keys.length > 0; keys = unusedKeys(catalog, used)) {
    for (const key of keys) {
      leftovers[key] = used[key];
      delete used[key];
    }
  }
  return { used, leftovers };
}
