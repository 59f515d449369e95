// What the back end's resource routes say can be asked.

export interface Term {
  name: string;
  meaning: string;
}

export interface Option extends Term {
  title: string;
  kind: 'number' | 'text' | 'choice' | 'field';
  default: string;
  choices?: string[];
  views: string[];
  ratioOnly: boolean;
}

export interface Question extends Term {
  title: string;
  events: string[];
  /** Views and measures start with the default. */
  views: Array<{ name: string; aggregates: boolean }>;
  measures: Array<Term & { ratio: boolean }>;
  options: Option[];
}

export interface Field extends Term {
  /** The events to which EMQX gives the field. */
  events: string[];
  ops: string[];
  groupable: boolean;
  /** Set on a name such as topic.N, which a query must complete. */
  pattern: boolean;
  values?: string[];
}

export interface Reason extends Term {
  events: string[];
}

export interface Catalog {
  questions: Question[];
  fields: Field[];
  ops: Term[];
  reasons: Reason[];
}

export interface Table {
  name: string;
  layout: string;
}

/** Whether a field or a reason can occur on any of the question's events. */
export function occursIn(question: Question | undefined, term: Field | Reason): boolean {
  return term.events.some((event) => question?.events.includes(event));
}

/** Finds topic.N for topic.2, and any other field by its name. */
export function findField(catalog: Catalog, name: string): Field | undefined {
  const family = (text: string) => text.slice(0, text.indexOf('.') + 1);
  return catalog.fields.find((field) => (field.pattern ? family(field.name) === family(name) : field.name === name));
}
