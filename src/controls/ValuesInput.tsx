import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { MultiSelect, useStyles2 } from '@grafana/ui';
import { useEffect, useState } from 'react';

export interface Choice {
  text: string;
  description?: string;
  variable?: boolean;
}

interface Props<T extends Choice> {
  id?: string;
  'aria-label'?: string;
  invalid?: boolean;
  loading?: boolean;
  placeholder: string;
  chosen: Choice[];
  /** What to offer for the text typed so far. Enter takes the first, and so does leaving with text typed. */
  offer: (typed: string) => T[];
  /** A last line in the list, which cannot be chosen. */
  footnote?: string;
  /** Told the text while the list is open, and undefined when it closes. */
  onSearch?: (typed: string | undefined) => void;
  onAdd: (choice: T) => void;
  onKeep: (texts: string[]) => void;
}

const keyOf = ({ text, variable }: Choice) => `${variable ? 'variable' : 'text'}:${text}`;

/**
 * Takes any text exactly as it is typed. MultiCombobox would not do: it ignores Enter on typed text, and goes on
 * showing that text although it is not in the query.
 */
export function ValuesInput<T extends Choice>(props: Props<T>) {
  const { chosen, offer, footnote, onSearch, onAdd, onKeep } = props;
  const styles = useStyles2(getStyles);
  const [typed, setTyped] = useState('');
  const [open, setOpen] = useState(false);
  useEffect(() => onSearch?.(open ? typed : undefined), [onSearch, open, typed]);
  const toOption = <C extends Choice>(choice: C) => ({
    ...choice,
    value: keyOf(choice),
    label: choice.text || '(empty)',
  });
  const offered = offer(typed).filter(
    (choice, i, all) =>
      !chosen.some(({ text }) => text === choice.text) && all.findIndex((other) => keyOf(other) === keyOf(choice)) === i
  );

  return (
    <MultiSelect<string>
      inputId={props.id}
      aria-label={props['aria-label']}
      invalid={props.invalid}
      isLoading={props.loading}
      placeholder={props.placeholder}
      blurInputOnSelect={false}
      tabSelectsValue={false}
      filterOption={() => true}
      noOptionsMessage="Type a value"
      options={[
        ...offered.map(toOption),
        ...(footnote ? [{ value: 'footnote', label: footnote, isDisabled: true }] : []),
      ]}
      value={chosen.map(toOption)}
      formatOptionLabel={({ label, variable }) => (
        <span className={variable ? styles.variable : styles.text}>{label}</span>
      )}
      inputValue={typed}
      onInputChange={(text) => setTyped(text)}
      onOpenMenu={() => setOpen(true)}
      onCloseMenu={() => setOpen(false)}
      onBlur={() => typed && offered[0] && onAdd(offered[0])}
      onChange={(options) => {
        const added = offered.find((choice) => options.some(({ value }) => value === keyOf(choice)));
        return added ? onAdd(added) : onKeep(options.map(({ text }) => text));
      }}
    />
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  // Two ids may differ only in their spaces.
  text: css({ whiteSpace: 'pre' }),
  variable: css({ whiteSpace: 'pre', fontStyle: 'italic', color: theme.colors.primary.text }),
});
