import type { ComboboxOption } from '@grafana/ui';
import type { Catalog, Field, Term } from '../catalog';

export const LABEL_WIDTH = 14;

export function termChoice(term: Term): ComboboxOption {
  return { value: term.name, label: term.name, description: term.meaning };
}

export function nameChoice(name: string): ComboboxOption {
  return { value: name, label: name };
}

/** A pattern is offered as an example, which can be typed over with any level or attribute. */
export function fieldChoice(field: Field): ComboboxOption {
  return termChoice({ ...field, name: field.name.replace(/\.N$/, '.1') });
}

export function groupableChoices(catalog: Catalog): ComboboxOption[] {
  return catalog.fields.filter((field) => field.groupable).map(fieldChoice);
}
