import { css } from '@emotion/css';
import { type ComboboxOption, Select } from '@grafana/ui';
import { type FocusEvent, useCallback, useState } from 'react';
import { bestMatches, useTyping } from './useTyping';

// A list is as wide as its widest name, and meanings wrap to that.
const wideStyle = css({ minWidth: 'min(400px, 34vw)' });

// Select opens its list to the right, even past the window's edge.
const LEFTWARDS = { menu: () => css({ right: 0 }) };
const LEFTWARDS_FROM = 0.6;

interface Props {
  id?: string;
  'aria-label'?: string;
  width: number;
  invalid?: boolean;
  placeholder?: string;
  isClearable?: boolean;
  /** Lists the typed text too. */
  allowCustomValue?: boolean;
  options: Array<ComboboxOption & { keywords?: string }>;
  value: string | undefined;
  /** Given a blank when the value is cleared, and the text itself when it is left with no match, to be marked. */
  onChange: (value: string) => void;
}

/**
 * Picks one name, and shows a saved one that is not on offer. Combobox would not do: it cuts each option's meaning to
 * the width of the box, and after a search Enter takes whatever stands where the old choice stood.
 */
export function Picker({ id, options, value, allowCustomValue, onChange, ...rest }: Props) {
  const choose = (next = '') => next !== value && onChange(next);
  const optionsFor = useCallback(
    (typed: string): ComboboxOption[] => {
      const text = typed.trim();
      const byName = bestMatches(options, typed, (option) => [option.value, option.label]);
      const byKeyword = bestMatches(options, typed, (option) => [option.keywords]);
      const isNew = allowCustomValue && text && !options.some((option) => option.value === text);
      return [
        ...new Set([...byName, ...byKeyword]),
        ...(isNew ? [{ value: text, label: text, description: 'As typed' }] : []),
      ];
    },
    [options, allowCustomValue]
  );
  const typing = useTyping(optionsFor, (first, typed) => typed.trim() && choose(first?.value ?? typed.trim()));
  const chosen = [...typing.options, ...options].find((option) => option.value === value);
  const [opensLeft, setOpensLeft] = useState(false);
  const placing = {
    onFocus: (event?: FocusEvent) =>
      setOpensLeft((event?.target.getBoundingClientRect().left ?? 0) > LEFTWARDS_FROM * window.innerWidth),
    classNames: opensLeft ? LEFTWARDS : {},
  };
  return (
    <Select<string>
      {...rest}
      {...typing}
      {...placing}
      inputId={id}
      maxMenuHeight={420}
      formatOptionLabel={({ label, description }, { context }) =>
        context === 'menu' && description ? <div className={wideStyle}>{label}</div> : label
      }
      value={chosen ?? (value ? { value, label: value } : null)}
      onChange={(choice) => choose(choice?.value)}
    />
  );
}
