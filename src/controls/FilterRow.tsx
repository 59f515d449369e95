import { css } from '@emotion/css';
import { IconButton, Stack } from '@grafana/ui';
import { type Field, findField } from '../catalog';
import { type Entry, holdsVariable } from '../query/literals';
import { asText, valuesOf } from '../query/saved';
import type { Filter } from '../types';
import { fieldChoices, type FieldGap, termChoice } from './choices';
import { FilterValues, type ValueSources } from './FilterValues';
import { Note, Problem } from './layout';
import { Picker } from './Picker';

/** What the filters of one list may say. */
export interface Vocabulary extends ValueSources {
  fields: Field[];

  gapOf?: FieldGap;
}

interface Props {
  label: string;
  vocabulary: Vocabulary;
  filter: Filter;
  problem?: string;
  onChange: (filter: Filter, entered?: Entry) => void;
  onRemove: () => void;
}

export function fieldProblem(fields: Field[], name: string): string | undefined {
  const field = findField(fields, name);
  if (!field) {
    return `There is no field "${name}" here. Choose one from the list.`;
  }
  return field.pattern && field.name === name ? `Type the name in full. ${field.meaning}` : undefined;
}

const valuesStyle = css({ flex: '1 1 240px', minWidth: 0, maxWidth: 640 });

export function FilterRow({ label, vocabulary, filter, problem, onChange, onRemove }: Props) {
  const { fields, catalog, gapOf } = vocabulary;
  const name = asText(filter.field);
  const field = findField(fields, name);
  const values = valuesOf(filter);
  const wrongField = (name || values.length > 0) && !holdsVariable(name) ? fieldProblem(fields, name) : undefined;
  const wrongOp = Boolean(field && filter.op && !field.ops.includes(filter.op.trim().toLowerCase()));
  const wrongValue = wrongField || wrongOp ? undefined : problem;
  const gap = field && gapOf?.(field);

  const changeField = (next: string) => {
    const fitting = findField(fields, next)?.ops ?? [filter.op];
    // An op named after its field, as topic is, is the natural one.
    const op = values.length === 0 && fitting.includes(next) ? next : fitting.includes(filter.op) ? filter.op : '=';
    onChange({ ...filter, field: next, op });
  };

  return (
    <Stack direction="column" gap={0.5}>
      <Stack gap={0.5} wrap="wrap" alignItems="flex-start">
        <Picker
          aria-label={`${label} field`}
          width={22}
          placeholder="Field"
          allowCustomValue
          invalid={Boolean(wrongField)}
          options={fieldChoices(fields, gapOf)}
          value={name}
          onChange={changeField}
        />
        <Picker
          aria-label={`${label} op`}
          width={13}
          invalid={wrongOp}
          options={catalog.ops.filter((op) => field?.ops.includes(op.name) ?? true).map(termChoice)}
          value={filter.op || '='}
          onChange={(op) => onChange({ ...filter, op })}
        />
        <div className={valuesStyle}>
          <Stack alignItems="center">
            <FilterValues
              label={`${label} values`}
              name={name}
              op={filter.op}
              field={field}
              sources={vocabulary}
              values={values}
              invalid={Boolean(wrongValue)}
              onChange={(next, entered) => onChange({ field: filter.field, op: filter.op, values: next }, entered)}
            />
            <IconButton name="trash-alt" tooltip={`Remove ${label.toLowerCase()}`} onClick={onRemove} />
          </Stack>
          <Problem text={wrongValue} />
        </div>
      </Stack>
      <Problem text={wrongField ?? (wrongOp ? `${name} takes ${field?.ops.join(', ')}.` : undefined)} />
      {gap && <Note warning>Not recorded: {gap}</Note>}
    </Stack>
  );
}
