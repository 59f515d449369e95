import { css } from '@emotion/css';
import { Box, Button, ClipboardButton, Stack, Text } from '@grafana/ui';
import { type ReactNode, useState } from 'react';
import type { Entry } from './plan';

interface Props {
  title: string;
  number?: number;
  text: string;
  /** Folds the step, so that only what is missing shows. */
  done?: boolean;
  children: ReactNode;
}

export function StepBox({ title, number, text, done, children }: Props) {
  const [unfolded, setUnfolded] = useState(false);
  return (
    <Box role="group" aria-label={title} borderColor="weak" borderStyle="solid" borderRadius="default" padding={2}>
      <Stack direction="column" gap={1}>
        <Stack alignItems="center" justifyContent="space-between">
          <Text element="h3" variant="h5">
            {number ? `${number}. ${title}` : title}
          </Text>
          {done && (
            <Stack alignItems="center">
              <Text color="success">Done</Text>
              <Button variant="secondary" size="sm" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
                {unfolded ? 'Hide' : 'Show'}
              </Button>
            </Stack>
          )}
        </Stack>
        {(!done || unfolded) && (
          <>
            <Text color="secondary">{text}</Text>
            {children}
          </>
        )}
      </Stack>
    </Box>
  );
}

const valueStyle = css({
  flex: 1,
  minWidth: 0,
  margin: 0,
  padding: '3px 8px',
  maxHeight: 160,
  overflow: 'auto',
  whiteSpace: 'pre-wrap',
  overflowWrap: 'anywhere',
});

/** A stale value is for choices that have since changed, so it cannot be copied. */
export function EntryField({ entry: { label, value, hint }, stale }: { entry: Entry; stale: boolean }) {
  return (
    <Stack direction="column" gap={0.5}>
      <Text variant="bodySmall" weight="medium">
        {label}{' '}
        {hint && (
          <Text variant="bodySmall" color="secondary">
            {hint}
          </Text>
        )}
      </Text>
      {value && (
        <Stack alignItems="flex-start">
          <pre className={valueStyle} tabIndex={0} role="region" aria-label={label}>
            {value}
          </pre>
          <ClipboardButton
            variant="secondary"
            size="sm"
            icon="copy"
            aria-label={`Copy ${label}`}
            disabled={stale}
            getText={() => value}
          >
            Copy
          </ClipboardButton>
        </Stack>
      )}
    </Stack>
  );
}
