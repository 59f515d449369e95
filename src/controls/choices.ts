import type { ComboboxOption } from '@grafana/ui';
import { type Field, namesOf, type Option, type Table, type Term } from '../catalog';

export type FieldGap = (field: Field) => string | undefined;

export function termChoice(term: Term): ComboboxOption {
  return { value: term.name, label: term.name, description: term.meaning };
}

export function nameChoice(name: string): ComboboxOption {
  return { value: name, label: name };
}

export function optionChoice({ meanings }: Option, name: string): ComboboxOption {
  return { ...nameChoice(name), description: meanings?.[name] };
}

/** Each op that is a word is followed by its opposite. Those that are signs have theirs among the ops. */
export function opChoices(ops: Term[]): ComboboxOption[] {
  const opposite = ({ name }: Term) => ({ name: `not ${name}`, meaning: `Keeps all that ${name} would leave out.` });
  return ops.flatMap((op) => (/^\w/.test(op.name) ? [op, opposite(op)] : [op])).map(termChoice);
}

/** Marks a choice that the table cannot answer. It can still be chosen: the table may be changed next. */
export function marked(choice: ComboboxOption, gap: string | undefined): ComboboxOption {
  return gap ? { ...choice, description: `Not recorded: ${gap}` } : choice;
}

/** Those that are not recorded come last. */
export function fieldChoices(fields: Field[], gapOf?: FieldGap): ComboboxOption[] {
  return [...fields.filter((field) => !gapOf?.(field)), ...fields.filter((field) => gapOf?.(field))].flatMap((field) =>
    namesOf(field).map((name) => marked(termChoice({ ...field, name }), gapOf?.(field)))
  );
}

export function tableChoice(table: Table): ComboboxOption {
  return termChoice({ name: table.name, meaning: `${table.layout} layout` });
}

export function capitalised(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}
