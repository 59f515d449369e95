import { Box, Button, Label, Stack } from '@grafana/ui';
import { useState } from 'react';
import { Note } from '../controls/layout';
import { describeFailure } from '../controls/useResource';
import { dropCache } from '../resources';

export function DropCacheButton({ uid }: { uid: string }) {
  const [outcome, setOutcome] = useState<{ text: string; failed?: boolean }>();
  const drop = () => {
    setOutcome(undefined);
    dropCache(uid).then(
      () => setOutcome({ text: 'The cache is empty.' }),
      (error: unknown) => setOutcome({ text: `The cache was not dropped. ${describeFailure(error)}`, failed: true })
    );
  };
  return (
    <Box marginBottom={2}>
      <Label description="Late and deleted rows show by themselves. This is for rows changed in place.">
        Cached results
      </Label>
      <Stack alignItems="center">
        <Button variant="secondary" onClick={drop}>
          Drop the cache
        </Button>
        <div role="status">{outcome && <Note warning={outcome.failed}>{outcome.text}</Note>}</div>
      </Stack>
    </Box>
  );
}
