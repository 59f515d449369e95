import { type ComboboxOption, MultiSelect } from '@grafana/ui';

interface Props {
  id?: string;
  'aria-label'?: string;
  placeholder: string;
  suggestions: ComboboxOption[];
  values: string[];
  onChange: (values: string[]) => void;
}

/**
 * Takes any text exactly as it is typed. MultiCombobox would not do: it ignores Enter on typed text, and goes on
 * showing that text although it is not in the query.
 */
export function ValuesInput({ id, suggestions, values, onChange, ...labels }: Props) {
  return (
    <MultiSelect
      {...labels}
      inputId={id}
      width={44}
      allowCustomValue
      blurInputOnSelect={false}
      createOptionPosition="first"
      noOptionsMessage="Type a value"
      // The default test ignores case, and two clients may differ in nothing else.
      isValidNewOption={(typed) =>
        typed !== '' && !values.includes(typed) && !suggestions.some((choice) => choice.value === typed)
      }
      options={suggestions}
      value={values.map((value) => ({ value, label: value === '' ? '(empty)' : value }))}
      onCreateOption={(typed) => onChange([...values, typed])}
      onChange={(choices) => onChange(choices.map((choice) => choice.value ?? ''))}
    />
  );
}
