import { Combobox, type ComboboxOption } from '@grafana/ui';
import { useEffect, useMemo, useRef } from 'react';

interface Props {
  id: string;
  'aria-labelledby'?: string;
  width: number;
  invalid?: boolean;
  placeholder?: string;
  isClearable?: boolean;
  createCustomValue?: boolean;
  options: ComboboxOption[];
  value: string | undefined;
  /** Given a blank when the value is cleared. */
  onChange: (value: string) => void;
}

/**
 * A Combobox whose chosen option comes first. Combobox keeps its highlight on that option's place while a search
 * shortens the list, so that Enter would take some other match, or none.
 */
export function Picker({ options, value, isClearable, onChange, ...rest }: Props) {
  // A new object for the same option counts as a new choice, and wipes what is being typed.
  const content = JSON.stringify([
    ...options.filter((o) => o.value === value),
    ...options.filter((o) => o.value !== value),
  ]);
  const steady = useMemo<ComboboxOption[]>(() => JSON.parse(content), [content]);
  const shared = { ...rest, options: steady, value: value || null };
  // Combobox reports a choice again on each render until the value follows, and Grafana may save it a render late.
  const reported = useRef(value);
  useEffect(() => {
    reported.current = value;
  }, [value]);
  const choose = (choice: ComboboxOption | null | undefined) => {
    const next = choice?.value ?? '';
    if (choice !== undefined && next !== (reported.current ?? '')) {
      reported.current = next;
      onChange(next);
    }
  };
  return isClearable ? (
    <Combobox {...shared} isClearable onChange={choose} />
  ) : (
    <Combobox {...shared} onChange={choose} />
  );
}
