// A query as the parts that someone chose, so that a change can name those that it takes away.
import { type Catalog, named, type Option, type Question } from '../catalog';
import type { AuditQuery, Filter } from '../types';
import { holdsVariable, isLiteral } from './literals';
import { phraseOf } from './ops';
import { asList, asNames, asText, valuesOf } from './saved';
import { columnsOf } from './shown';
import { describeThreshold, readThreshold } from './threshold';

const MOST_DESCRIBED = 10;

export function describeFilter(filter: Filter): string {
  const values = valuesOf(filter);
  const first = values.slice(0, MOST_DESCRIBED).map((value) => JSON.stringify(value));
  const rest = values.length > first.length ? ` and ${values.length - first.length} more` : '';
  return `${filter.field} ${phraseOf(filter)} ${first.join(', ')}${rest}`;
}

export function viewOf(question: Question | undefined, query: AuditQuery) {
  return named(question?.views, query.view) ?? question?.views[0];
}

/** The question's options that do something with the query's view and measure. */
export function optionsInUse(question: Question | undefined, query: AuditQuery): Option[] {
  const view = viewOf(question, query)?.name ?? '';
  const measure = query.measure ? named(question?.measures, query.measure) : question?.measures[0];
  const chosen = (name: string) => asText(query[name]).trim().toLowerCase();
  return (question?.options ?? []).filter(
    (option) =>
      option.views.includes(view) &&
      (measure?.ratio || !option.ratioOnly) &&
      (!option.measure || option.measure === measure?.name) &&
      (!option.with || !['', 'none'].includes(chosen(option.with))) &&
      !option.unless?.choices.includes(chosen(option.unless.name))
  );
}

/** The names that an option may have, if there is a list of them. */
export function choicesOf(question: Question | undefined, query: AuditQuery, option: Option): string[] | undefined {
  if (option.kind !== 'choice') {
    return undefined;
  }
  return option.name === 'sortBy' ? columnsOf(question, query) : option.choices;
}

/** One option of each name, from all the questions. */
export function allOptions({ questions }: Catalog): Option[] {
  const options = questions.flatMap((question) => question.options ?? []);
  return options.filter((option) => named(options, option.name) === option);
}

interface Part {
  text: string;
  /** Unset if the view or measure has no use for it. */
  inUse: boolean;
}

function describeOption({ name, title, kind }: Option, query: AuditQuery): string[] {
  if (kind === 'fields' || kind === 'measures') {
    return asNames(query[name]).map((column) => `the column "${column}"`);
  }
  const text = kind === 'threshold' ? describeThreshold(query[name]) : asText(query[name]);
  return text ? [kind === 'sql' ? `the ${title}` : `${title} "${text}"`] : [];
}

function partsOf(catalog: Catalog, query: AuditQuery): Part[] {
  const question = named(catalog.questions, query.queryType);
  const aggregates = Boolean(viewOf(question, query)?.aggregates);
  const used = optionsInUse(question, query);
  const filters = (noun: string, saved?: Filter[]) =>
    asList(saved)
      .filter((filter) => valuesOf(filter).length > 0)
      .map((filter) => ({ text: `the ${noun} ${describeFilter(filter)}`, inUse: true }));
  return [
    ...(query.measure ? [{ text: `the measure "${query.measure}"`, inUse: aggregates }] : []),
    ...asList(query.groupBy).map((name) => ({ text: `the group "${name}"`, inUse: aggregates })),
    ...filters('filter', query.filters),
    ...filters('ad hoc filter', query.adhocFilters),
    ...allOptions(catalog).flatMap((option) =>
      describeOption(option, query).map((text) => ({ text, inUse: Boolean(named(used, option.name)) }))
    ),
  ];
}

/** Names the parts of a query that the next one lacks, or no longer uses. */
export function lostParts(catalog: Catalog, before: AuditQuery, after: AuditQuery): string[] {
  const kept = partsOf(catalog, after);
  return partsOf(catalog, before)
    .filter((part) => !kept.some(({ text, inUse }) => text === part.text && (inUse || !part.inUse)))
    .map(({ text }) => text);
}

/** The texts in a query that Grafana would expand. */
export function variablesOf(query: AuditQuery): string[] {
  const inFilters = asList(query.filters).flatMap((filter) => [filter.field, ...valuesOf(filter)]);
  const { show, beside, having, ...rest } = query;
  const inSteps = [
    ...asList(query.groupBy),
    ...[show, beside].flatMap(asNames),
    ...Object.values(readThreshold(having)),
  ];
  const texts = [...inFilters, ...inSteps, ...Object.values(rest)];
  return [...new Set(texts)].filter(
    (text): text is string => typeof text === 'string' && !isLiteral(query, text) && holdsVariable(text)
  );
}
