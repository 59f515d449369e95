import { Stack, Text, TextArea } from '@grafana/ui';
import { useMemo, useState } from 'react';
import { parseList, UNREADABLE_LIST, writeList } from '../query/valueList';
import { Problem } from './layout';

interface Props {
  label: string;
  values: string[];
  invalid: boolean;
  onChange: (values: string[]) => void;
}

/** Takes the place of a chip for each value, where there are too many for that. */
export function ValueListBox({ label, values, invalid, onChange }: Props) {
  const saved = useMemo(() => writeList(values), [values]);
  const [draft, setDraft] = useState<string>();
  const [problem, setProblem] = useState<string>();
  const save = () => {
    try {
      if (draft !== undefined && draft !== saved) {
        onChange(parseList(draft));
      }
      setDraft(undefined);
      setProblem(undefined);
    } catch {
      setProblem(UNREADABLE_LIST);
    }
  };
  return (
    <Stack direction="column" gap={0.5} grow={1}>
      <TextArea
        aria-label={label}
        rows={4}
        spellCheck={false}
        invalid={invalid || Boolean(problem)}
        value={draft ?? saved}
        onChange={(event) => setDraft(event.currentTarget.value)}
        onBlur={save}
      />
      <Text variant="bodySmall" color="secondary">
        {values.length.toLocaleString('en')} values, one on each line
      </Text>
      <Problem text={problem} />
    </Stack>
  );
}
