import { css } from '@emotion/css';
import { IconButton, Stack } from '@grafana/ui';
import { type Field, findField, named } from '../catalog';
import { changeField, changeOp } from '../query/changeFilter';
import { type Entry, holdsVariable } from '../query/literals';
import { filterOf, opOf, phraseOf, takesFields } from '../query/ops';
import { asList, asText, valuesOf } from '../query/saved';
import type { Filter } from '../types';
import { fieldChoices, type FieldGap, opChoices } from './choices';
import { fieldProblem, FieldsInput, fieldsProblem } from './FieldsInput';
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

const valuesStyle = css({ flex: '1 1 240px', minWidth: 0, maxWidth: 640 });

export function FilterRow({ label, vocabulary, filter, problem, onChange, onRemove }: Props) {
  const { fields, catalog, gapOf } = vocabulary;
  const name = asText(filter.field);
  const field = findField(fields, name);
  const values = valuesOf(filter);
  const wrongField = (name || values.length > 0) && !holdsVariable(name) ? fieldProblem(fields, name) : undefined;
  const op = named(catalog.ops, opOf(filter))?.name ?? opOf(filter);
  const wrongOp = Boolean(field && filter.op && !field.ops.includes(op));
  const comparable = takesFields(catalog, filter) ? fields.filter((other) => other.ops.includes(op)) : undefined;
  const wrongValue = wrongField || wrongOp ? undefined : (problem ?? (comparable && fieldsProblem(comparable, values)));
  const gap = field && gapOf?.(field);

  const changeValues = (next: string[], entered?: Entry) =>
    onChange(filterOf(filter.field, phraseOf(filter), next), entered);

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
          onChange={(next) => onChange(changeField(catalog, fields, filter, next))}
        />
        <Picker
          aria-label={`${label} op`}
          width={16}
          invalid={wrongOp}
          options={opChoices(catalog.ops.filter((other) => field?.ops.includes(other.name) ?? true))}
          value={phraseOf(filter)}
          onChange={(phrase) => onChange(changeOp(catalog, filter, phrase))}
        />
        <div className={valuesStyle}>
          <Stack alignItems="center">
            {comparable ? (
              <FieldsInput
                aria-label={`${label} values`}
                invalid={Boolean(wrongValue)}
                placeholder="Pick a field to compare with"
                fields={comparable.filter((other) => other.name !== name)}
                gapOf={gapOf}
                names={values}
                onChange={(next, added) => changeValues(next, { values: asList(added), literal: false })}
              />
            ) : (
              <FilterValues
                label={`${label} values`}
                name={name}
                op={filter.op}
                field={field}
                sources={vocabulary}
                values={values}
                invalid={Boolean(wrongValue)}
                onChange={changeValues}
              />
            )}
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
