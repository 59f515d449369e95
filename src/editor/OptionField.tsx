import { Input } from '@grafana/ui';
import { useState } from 'react';
import type { Option } from '../catalog';
import { fieldChoices, nameChoice } from '../controls/choices';
import { fieldProblem } from '../controls/FilterRow';
import { Control } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { looksLikeVariable } from '../query/literals';
import { wholeNumberProblem } from '../query/wholeNumber';
import { asText } from '../query/saved';
import type { Form } from './form';

export function OptionField({ form, option }: { form: Form; option: Option }) {
  const { catalog, query, problems, gapOf, onChange } = form;
  const saved = asText(query[option.name]);
  const [draft, setDraft] = useState<string>();
  const fields = catalog.fields.filter((field) => field.groupable);
  const isNumeric = option.kind === 'number' || option.kind === 'duration';

  const save = (typed: string) => {
    setDraft(undefined);
    if (typed !== saved) {
      // Anything but a plain number is saved as typed, and marked.
      const value = isNumeric && /^\s*\d+\s*$/.test(typed) ? Number(typed) : typed || undefined;
      onChange(form.refit({ ...query, [option.name]: value }));
    }
  };
  const checks: Partial<Record<Option['kind'], (typed: string) => string | undefined>> = {
    number: wholeNumberProblem,
    field: (name) => fieldProblem(fields, name),
  };
  const problem = saved && !looksLikeVariable(saved) ? checks[option.kind]?.(saved) : undefined;

  return (
    <Control label={option.title} help={option.meaning} problem={problem ?? problems[option.name]}>
      {(input) =>
        option.kind === 'choice' || option.kind === 'field' ? (
          <Picker
            {...input}
            width={option.kind === 'field' ? 27 : 16}
            isClearable
            allowCustomValue={option.kind === 'field'}
            placeholder={option.default}
            options={option.choices?.map(nameChoice) ?? fieldChoices(fields, gapOf)}
            value={saved}
            onChange={save}
          />
        ) : (
          <Input
            {...input}
            width={isNumeric ? 13 : option.example ? 24 : 18}
            placeholder={option.example ? `such as ${option.example}` : option.default}
            value={draft ?? saved}
            onChange={(event) => setDraft(event.currentTarget.value)}
            onBlur={(event) => save(event.currentTarget.value)}
            onKeyDown={(event) => event.key === 'Enter' && save(event.currentTarget.value)}
          />
        )
      }
    </Control>
  );
}
