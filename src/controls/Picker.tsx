import { css } from '@emotion/css';
import { type ComboboxOption, Select } from '@grafana/ui';

// A list is as wide as its widest name, and meanings wrap to that.
const wideStyle = css({ minWidth: 'min(400px, 48vw)' });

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
      formatOptionLabel={({ label, description }, { context }) =>
        context === 'menu' && description ? <div className={wideStyle}>{label}</div> : label
      }
      value={chosen}
      onChange={(choice) => choice?.value !== value && onChange(choice?.value ?? '')}
    />
  );
}
