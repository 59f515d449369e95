import { css } from '@emotion/css';
import { Button } from '@grafana/ui';
import { type ClipboardEvent, type ReactNode, useState } from 'react';
import { parseList, UNREADABLE_LIST } from '../query/valueList';
import { Note, Problem } from './layout';

interface Props {
  values: string[];
  /** Set where commas and quotes are a part of the values, as in a regex. Only lines then part them. */
  byLineOnly: boolean;
  /** Given all the values, and those of them that were pasted. */
  onChange: (values: string[], pasted: string[]) => void;
  children: ReactNode;
}

/** A line that was split, so that it can be had whole after all. */
interface Split {
  line: string;
  before: string[];
  after: string[];
}

const column = css({ display: 'flex', flexDirection: 'column', gap: 4, flex: 1, minWidth: 0 });

/** Takes a list that is pasted into the input inside it. One plain value goes into the input, as if it were typed. */
export function PastedValues({ values, byLineOnly, onChange, children }: Props) {
  const [split, setSplit] = useState<Split>();
  const [problem, setProblem] = useState<string>();
  const add = (before: string[], pasted: string[]) => {
    const after = [...new Set([...before, ...pasted])];
    onChange(after, pasted);
    return after;
  };

  const paste = (event: ClipboardEvent) => {
    const text = event.clipboardData.getData('text/plain');
    const lines = text.split(/[\r\n]+/).filter(Boolean);
    setProblem(undefined);
    try {
      const pasted = byLineOnly ? lines : parseList(text);
      if (pasted.length > 0 && pasted[0] !== text) {
        event.preventDefault();
        const after = add(values, pasted);
        const [line] = lines;
        setSplit(line && lines.length === 1 && pasted[0] !== line ? { line, before: values, after } : undefined);
      }
    } catch {
      // One line is left to the input. Several would run together there.
      if (lines.length > 1) {
        event.preventDefault();
        setProblem(UNREADABLE_LIST);
      }
    }
  };

  const isAsPasted = split?.after.length === values.length && split.after.every((value, i) => value === values[i]);
  return (
    <div className={column} onPaste={paste}>
      {children}
      {isAsPasted && (
        <Note>
          The pasted text was read as a list.{' '}
          <Button size="sm" fill="text" onClick={() => add(split.before, [split.line])}>
            Keep it exactly as it was
          </Button>
        </Note>
      )}
      <Problem text={problem} />
    </div>
  );
}
