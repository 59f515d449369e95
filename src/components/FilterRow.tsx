import { Combobox, IconButton, InlineFieldRow, InlineLabel, Stack } from '@grafana/ui';
import { useId } from 'react';
import { type Catalog, findField, occursIn, type Question } from '../catalog';
import { asList } from '../interpolate';
import type { Filter } from '../types';
import { fieldChoice, LABEL_WIDTH, nameChoice, termChoice } from './choices';
import { ValuesInput } from './ValuesInput';

interface Props {
  catalog: Catalog;
  question?: Question;
  filter: Filter;
  position: number;
  onChange: (filter: Filter) => void;
  onRemove: () => void;
}

function knownValues(catalog: Catalog, question: Question | undefined, field: string) {
  if (field !== 'reason') {
    return findField(catalog, field)?.values?.map(nameChoice) ?? [];
  }
  return catalog.reasons
    .filter((reason) => occursIn(question, reason))
    .filter((reason, i, all) => all.findIndex((other) => other.name === reason.name) === i)
    .map(termChoice);
}

export function FilterRow({ catalog, question, filter, position, onChange, onRemove }: Props) {
  const id = useId();
  const opsOf = (field: string) => findField(catalog, field)?.ops ?? catalog.ops.map((op) => op.name);
  const changeField = (field: string) =>
    onChange({ ...filter, field, op: opsOf(field).includes(filter.op) ? filter.op : '=' });
  const labelled = (part: string) => ({ id: `${id}-${part}-input`, 'aria-labelledby': `${id}-${part}` });

  return (
    <InlineFieldRow style={{ marginBottom: 4 }}>
      <InlineLabel width={LABEL_WIDTH}>{position === 1 ? 'Where' : 'And'}</InlineLabel>
      {['field', 'op'].map((part) => (
        <span key={part} id={`${id}-${part}`} hidden>{`Filter ${position} ${part}`}</span>
      ))}
      <Stack gap={0.5} alignItems="center" wrap="wrap">
        <Combobox
          {...labelled('field')}
          width={24}
          placeholder="Field"
          createCustomValue
          options={catalog.fields.map(fieldChoice)}
          value={filter.field || null}
          onChange={(choice) => changeField(choice.value)}
        />
        <Combobox
          {...labelled('op')}
          width={14}
          options={catalog.ops.filter((op) => opsOf(filter.field ?? '').includes(op.name)).map(termChoice)}
          value={filter.op || '='}
          onChange={(choice) => onChange({ ...filter, op: choice.value })}
        />
        <ValuesInput
          aria-label={`Filter ${position} values`}
          placeholder="Type a value, then Enter"
          suggestions={knownValues(catalog, question, filter.field ?? '')}
          values={asList(filter.values).map(String)}
          onChange={(values) => onChange({ ...filter, values })}
        />
        <IconButton name="trash-alt" tooltip={`Remove filter ${position}`} onClick={onRemove} />
      </Stack>
    </InlineFieldRow>
  );
}
