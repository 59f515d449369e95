// What the back end's resource routes say can be asked.

export interface Term {
  name: string;
  meaning: string;
}

export interface Option extends Term {
  title: string;
  /** A caption is words that a panel shows about this one question. */
  kind: 'number' | 'duration' | 'text' | 'caption' | 'choice' | 'field' | 'fields' | 'measures' | 'threshold' | 'sql';
  default: string;
  /** A value of an option that has no default, and must be given. */
  example?: string;
  /** Those of a threshold are its ops. */
  choices?: string[];
  /** What each of them gives. */
  meanings?: Record<string, string | undefined>;
  views: string[];
  ratioOnly: boolean;
  /** The only measure that reads the option, if there is one. */
  measure?: string;
  /** The option without which this one does nothing, if there is one. */
  with?: string;
  /** The choices of another option with which this one does nothing. A blank one stands for its default. */
  unless?: { name: string; choices: string[] };
  /** Set if the option is an error in any view but its own. */
  reshapes?: boolean;
}

export interface Question extends Term {
  title: string;
  /** Further words by which it can be found. */
  keywords?: string;
  events: string[];
  /** Views and measures start with the default. */
  views: Array<{ name: string; aggregates: boolean }>;
  measures: Array<Term & { ratio: boolean }>;
  options: Option[] | null;
  /** Columns of the answer that filters or groups may name. */
  ownFields?: Field[] | null;
  filterFields?: string[] | null;
  groupFields?: string[] | null;
  showFields?: string[];
  raw?: boolean;
}

export interface Field extends Term {
  type: string;
  /** The events to which EMQX gives the field. */
  events: string[] | null;
  ops: string[];
  groupable: boolean;
  /** Set on a name such as topic.N, which a query must complete. */
  pattern: boolean;
  /** Set if a scope may name the field. */
  inScope?: boolean;
  values?: string[];
}

export interface Op extends Term {
  /** Set if its values are the names of fields. */
  takesFields?: boolean;
}

export interface Reason extends Term {
  class: string;
  events: string[];
}

export interface Catalog {
  questions: Question[];
  fields: Field[];
  ops: Op[];
  reasons: Reason[];
  findings: Term[];
  macros: Array<Term & { usage: string }>;
  /** For each column, the questions that its values can be asked about, the most useful first. */
  links: Record<string, Array<{ title: string; query: object; filter: string }>>;
}

export interface Table {
  name: string;
  layout: string;
  events: string[];
  /** For each field that the table keeps, the events on which it does. */
  fields: Record<string, string[] | undefined>;
  columns?: string[];
}

/** Matches a name as the back end does. */
export function named<T extends { name: string }>(choices: T[] | null | undefined, name: unknown): T | undefined {
  const wanted = String(name).trim().toLowerCase();
  return choices?.find((choice) => choice.name.toLowerCase() === wanted);
}

/** Finds topic.N for topic.2, and any other field by its name. */
export function findField(fields: Field[], name: string | undefined): Field | undefined {
  const typed = String(name).trim().toLowerCase();
  return (
    named(fields, typed) ?? fields.find((field) => field.pattern && typed.startsWith(field.name.replace(/\w+$/, '')))
  );
}

export type FieldUse = 'filterFields' | 'groupFields' | 'showFields';

/** The fields that a question takes for the given use, its own first. */
export function fieldsFor(catalog: Catalog, question: Question, use: FieldUse): Field[] {
  const own = question.ownFields ?? [];
  // A question that takes every field answers "not recorded" for those that its events never have. A class goes with a reason.
  const takesAll = catalog.fields.every((field) => question.filterFields?.includes(field.name));
  const eventsOf = (field: Field) => (field.name === 'class' ? named(catalog.fields, 'reason') : field)?.events;
  const common = catalog.fields.filter((field) => !takesAll || overlap(eventsOf(field), question.events));
  return [...own, ...common.filter(({ name }) => !named(own, name))].filter((field) =>
    question[use]?.includes(field.name)
  );
}

/** Spells out the first topic levels. Any other level, or an attribute's name, is typed. */
export function namesOf(field: Field): string[] {
  return field.name.endsWith('.N') ? [1, 2, 3, 4].map((level) => field.name.replace(/N$/, `${level}`)) : [field.name];
}

export function overlap(some: string[] | null | undefined, others: string[] | null | undefined): boolean {
  return Boolean(some?.some((name) => others?.includes(name)));
}
