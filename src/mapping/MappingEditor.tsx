import { Box, Button, Stack, Text } from '@grafana/ui';
import { useCallback } from 'react';
import { Failure, Note, Problem } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { reviewMapping } from '../resources';
import type { Mapping } from '../types';
import { ColumnChoices } from './ColumnChoices';
import { EventChoices } from './EventChoices';
import type { Offer } from './review';
import { Verdicts } from './Verdicts';

export interface Subject {
  uid: string;
  offer: Offer;
  table: string;
}

interface Props extends Subject {
  mapping: Mapping;
  onChange: (mapping: Mapping) => void;
  /** Given while the mapping is only a proposal. */
  onAccept?: () => void;
}

const REVIEW_DELAY_MS = 200;

export function MappingEditor({ uid, offer, table, mapping, onChange, onAccept }: Props) {
  // One that was saved as a string is a new object each time.
  const text = JSON.stringify(mapping);
  const load = useCallback(() => reviewMapping(uid, table, JSON.parse(text)), [uid, table, text]);
  const { value: review, failure, loading, retry } = useResource(load, REVIEW_DELAY_MS);
  const isWrong = Object.keys(review?.problems ?? {}).length > 0;
  const choices = { offer, mapping, review, onChange };

  return (
    <Box
      borderColor="weak"
      borderStyle="solid"
      borderRadius="default"
      padding={2}
      display="flex"
      direction="column"
      gap={2}
    >
      <Text color="secondary">
        {onAccept
          ? "This is a proposal, from the table's names and values. Check it: nothing is used until you accept it and save."
          : 'Changes take effect with Save & test.'}
      </Text>
      <Problem text={review?.problems['']} />
      <ColumnChoices {...choices} table={table} />
      <EventChoices {...choices} />
      {review?.remarks.map((remark) => (
        <Note key={remark}>{remark}</Note>
      ))}
      {failure !== undefined && (
        <Failure title="The mapping could not be checked" severity="warning" reason={failure} retry={retry} />
      )}
      {failure === undefined && <Verdicts verdicts={review?.verdicts ?? []} isWrong={isWrong} loading={loading} />}
      {onAccept && (
        <Stack>
          <Button disabled={loading || isWrong} onClick={onAccept}>
            Use this mapping
          </Button>
        </Stack>
      )}
    </Box>
  );
}
