import { type Catalog, fieldsFor, type FieldUse, findField, named, type Question } from '../catalog';
import type { AuditQuery, Filter } from '../types';
import { holdsVariable } from './literals';
import { takesFields } from './ops';
import { allOptions, choicesOf, viewOf } from './parts';
import { asList, asNames, asText, valuesOf } from './saved';
import { shownOf, withShown } from './shown';

/** Keeps all that the next question can use, and keys that the catalog does not know. */
export function changeQuestion(catalog: Catalog, query: AuditQuery, next: Question): AuditQuery {
  // A variable may stand for any name, so it is kept wherever there are names to choose from.
  const fits = (name: unknown, choices: unknown[], found: unknown) =>
    Boolean(found) || (choices.length > 0 && holdsVariable(asText(name)));
  const takes = (use: FieldUse, name: string) => {
    const fields = fieldsFor(catalog, next, use);
    return fits(name, fields, findField(fields, name));
  };
  // A filter with only some of its fields would ask something else, so it goes whole.
  const canApply = (filter: Filter) =>
    [filter.field, ...(takesFields(catalog, filter) ? valuesOf(filter) : [])].every((name) =>
      takes('filterFields', name)
    );
  // A measure that names no question is the query's own.
  const further = [...asList(named(next.options, 'beside')?.choices).map((name) => ({ name })), ...next.measures];

  const changed: AuditQuery = {
    ...query,
    queryType: next.name,
    measure: fits(query.measure, next.measures, named(next.measures, query.measure)) ? query.measure : undefined,
    groupBy: query.groupBy && asList(query.groupBy).filter((name) => takes('groupFields', name)),
    filters: query.filters && asList(query.filters).filter(canApply),
    show: shownOf(query).filter((name) => takes('showFields', name)),
    beside: asNames(query.beside).filter((name) => fits(name, further, named(further, name))),
  };
  for (const list of ['show', 'beside'] as const) {
    if (!changed[list]?.length) {
      delete changed[list];
    }
  }
  for (const { name } of allOptions(catalog)) {
    const option = named(next.options, name);
    const choices = option && choicesOf(next, changed, option)?.map((choice) => ({ name: choice }));
    if (!option || option.kind === 'caption' || (choices && !fits(query[name], choices, named(choices, query[name])))) {
      delete changed[name];
    }
  }

  const shown = viewOf(named(catalog.questions, query.queryType), query);
  // A measure or groups that are kept need a view that shows them, which the next question's first may not be.
  const showsNumbers = shown?.aggregates && (changed.measure || changed.groupBy?.length);
  const numbers = named(next.views, shown?.name) ?? next.views.find(({ aggregates }) => aggregates);
  const view = named(next.views, query.view) ?? (showsNumbers && numbers !== next.views[0] ? numbers : undefined);
  return changeView(next, changed, view?.name);
}

/** Removes the options that the next view would refuse. Without a name, that is the question's first. */
export function changeView(question: Question, query: AuditQuery, view: string | undefined): AuditQuery {
  const refused = (question.options ?? []).filter(
    ({ reshapes, views }) => reshapes && !views.includes(view ?? question.views[0]?.name ?? '')
  );
  const changed: AuditQuery = { ...(named(refused, 'show') ? withShown(question, query, []) : query), view };
  for (const { name } of refused) {
    delete changed[name];
  }
  return changed;
}
