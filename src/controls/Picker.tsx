import { type ComboboxOption, Select } from '@grafana/ui';

interface Props {
  id?: string;
  'aria-label'?: string;
  width: number;
  invalid?: boolean;
  placeholder?: string;
  isClearable?: boolean;
  allowCustomValue?: boolean;
  options: ComboboxOption[];
  value: string | undefined;
  /** Given a blank when the value is cleared. */
  onChange: (value: string) => void;
}

/**
 * Picks one name, and shows a saved one that is not on offer. Combobox would not do: it cuts each option's meaning to
 * the width of the box, and after a search Enter takes whatever stands where the old choice stood.
 */
export function Picker({ id, options, value, onChange, ...rest }: Props) {
  const chosen = options.find((option) => option.value === value) ?? (value ? { value, label: value } : null);
  return (
    <Select<string>
      {...rest}
      inputId={id}
      tabSelectsValue={false}
      maxMenuHeight={420}
      options={options}
      value={chosen}
      onChange={(choice) => choice?.value !== value && onChange(choice?.value ?? '')}
    />
  );
}
