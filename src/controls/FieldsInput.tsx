import { type Field, findField } from '../catalog';
import { holdsVariable } from '../query/literals';
import { fieldChoices, type FieldGap } from './choices';
import { bestMatches } from './useTyping';
import { ValuesInput } from './ValuesInput';

export function fieldProblem(fields: Field[], name: string): string | undefined {
  const field = findField(fields, name);
  if (!field) {
    return `There is no field "${name}" here. Choose one from the list.`;
  }
  return field.pattern && field.name === name ? `Type the name in full. ${field.meaning}` : undefined;
}

/** The first problem among some names. A variable may stand for any field. */
export function fieldsProblem(fields: Field[], names: string[]): string | undefined {
  return names.map((name) => (holdsVariable(name) ? undefined : fieldProblem(fields, name))).find(Boolean);
}

interface Props {
  id?: string;
  'aria-label'?: string;
  invalid?: boolean;
  placeholder: string;
  fields: Field[];
  gapOf?: FieldGap;
  names: string[];
  onChange: (names: string[], added?: string) => void;
}

/** Picks several fields. A pattern such as attr.NAME, or a variable, is typed. */
export function FieldsInput({ fields, gapOf, names, onChange, ...input }: Props) {
  const offer = (typed: string) => {
    const all = fieldChoices(fields, gapOf).map(({ value, description }) => ({ text: value, description }));
    const asTyped = typed.trim() ? [{ text: typed.trim(), description: 'As typed' }] : [];
    return [...bestMatches(all, typed, ({ text }) => [text]), ...asTyped];
  };
  return (
    <ValuesInput
      {...input}
      chosen={names.map((text) => ({ text, variable: holdsVariable(text) }))}
      offer={offer}
      onAdd={({ text }) => onChange([...names, text], text)}
      onKeep={onChange}
    />
  );
}
