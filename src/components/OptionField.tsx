import { Combobox, InlineField, Input } from '@grafana/ui';
import { useId } from 'react';
import type { Catalog, Option } from '../catalog';
import { groupableChoices, nameChoice } from './choices';

interface Props {
  catalog: Catalog;
  option: Option;
  value: unknown;
  onChange: (value: string | number | undefined) => void;
}

export function OptionField({ catalog, option, value, onChange }: Props) {
  const id = useId();
  const text = value === undefined || value === null ? '' : String(value);
  const commit = (typed: string) => {
    if (typed !== text) {
      // Anything but a plain number is saved as typed, for the back end to explain.
      onChange(option.kind === 'number' && /^\d+$/.test(typed) ? Number(typed) : typed || undefined);
    }
  };

  return (
    <InlineField label={option.title} tooltip={option.meaning}>
      {option.kind === 'choice' || option.kind === 'field' ? (
        <Combobox
          id={id}
          width={option.kind === 'field' ? 24 : 14}
          isClearable
          createCustomValue={option.kind === 'field'}
          placeholder={option.default}
          options={option.choices?.map(nameChoice) ?? groupableChoices(catalog)}
          value={text || null}
          onChange={(choice) => onChange(choice?.value)}
        />
      ) : (
        <Input
          id={id}
          key={text}
          width={option.kind === 'number' ? 10 : 20}
          placeholder={option.default}
          defaultValue={text}
          onBlur={(event) => commit(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && commit(event.currentTarget.value)}
        />
      )}
    </InlineField>
  );
}
