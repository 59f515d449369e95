import { Input } from '@grafana/ui';
import { useState } from 'react';

interface Props {
  id?: string;
  invalid?: boolean;
  width: number;
  placeholder: string;
  value: string;
  onChange: (typed: string) => void;
}

/** A text box that tells of a change on Enter or on leaving, so that no query runs on half a value. */
export function DraftInput({ value, onChange, ...input }: Props) {
  const [draft, setDraft] = useState<string>();
  const save = (typed: string) => {
    setDraft(undefined);
    if (typed !== value) {
      onChange(typed);
    }
  };
  return (
    <Input
      {...input}
      value={draft ?? value}
      onChange={(event) => setDraft(event.currentTarget.value)}
      onBlur={(event) => save(event.currentTarget.value)}
      onKeyDown={(event) => event.key === 'Enter' && save(event.currentTarget.value)}
    />
  );
}
