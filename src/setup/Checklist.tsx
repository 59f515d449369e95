import { css } from '@emotion/css';
import type { IconName } from '@grafana/data';
import { Icon, LoadingPlaceholder, Stack, Text } from '@grafana/ui';
import { useCallback, useEffect } from 'react';
import { Note } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { getChecklist } from '../resources';
import type { Check } from './plan';

const AGAIN_MS = 5000;

const STATES: Record<Check['state'], { icon: IconName; word: string; color: 'success' | 'secondary' | 'error' }> = {
  done: { icon: 'check-circle', word: 'done', color: 'success' },
  waiting: { icon: 'clock-nine', word: 'waiting', color: 'secondary' },
  wrong: { icon: 'exclamation-triangle', word: 'wrong', color: 'error' },
  optional: { icon: 'info-circle', word: 'optional', color: 'secondary' },
};

const listStyle = css({ display: 'grid', gap: 8, listStyle: 'none', whiteSpace: 'pre-line', overflowWrap: 'anywhere' });

export function Checklist({ uid, onTable }: { uid: string; onTable: () => void }) {
  const { value: checks, failure, loading, retry } = useResource(useCallback(() => getChecklist(uid), [uid]));
  useEffect(() => {
    const timer = loading ? undefined : setTimeout(retry, AGAIN_MS);
    return () => clearTimeout(timer);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Once after each answer.
  }, [loading]);

  const hasTable = checks?.[0]?.state === 'done';
  useEffect(() => {
    if (hasTable) {
      onTable();
    }
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Once, when the table appears.
  }, [hasTable]);

  if (failure !== undefined) {
    return <Note warning>The checklist cannot be read. {failure}</Note>;
  }
  if (!checks) {
    return <LoadingPlaceholder text="Looking at the database" />;
  }
  return (
    <ul className={listStyle}>
      {checks.map(({ title, state, text }) => (
        <li key={title} aria-label={`${title}: ${STATES[state].word}`}>
          <Stack>
            <Text color={STATES[state].color}>
              <Icon name={STATES[state].icon} />
            </Text>
            <div>
              <Text weight="medium">{title}</Text> <Text color="secondary">{text}</Text>
            </div>
          </Stack>
        </li>
      ))}
    </ul>
  );
}
