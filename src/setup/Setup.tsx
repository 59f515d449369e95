import { Box, Button, Icon, LinkButton, Stack, Text } from '@grafana/ui';
import { useCallback, useState } from 'react';
import { Note, Problem } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { alertRulesLink, getSetupPlan } from '../resources';
import { Checklist } from './Checklist';
import { ChoicesForm } from './ChoicesForm';
import type { Choices, Destination } from './plan';
import { EntryField, StepBox } from './StepBox';

interface Props extends Destination {
  uid: string;
  /** Changes with each save, and so may the host and the database. */
  version?: number;
  /** Changes only when they do. */
  savedDatabase: string;
  /** The database has no audit table. */
  needed: boolean;
  /** Called when the checklist finds one. */
  onTable: () => void;
}

const UNCHOSEN: Choices = { broker: 'cloud', topics: '', retentionDays: '', keepPayloads: '', payloadBytes: '' };

export function Setup({ needed, savedDatabase, ...props }: Props) {
  const [open, setOpen] = useState<boolean>();
  const [choices, setChoices] = useState(UNCHOSEN);
  // It stays open once the table is there, since other steps remain.
  if (needed && open === undefined) {
    setOpen(true);
  }
  return (
    <Box display="flex" direction="column" gap={2} marginBottom={2}>
      {needed && <Note warning>This database has no audit table yet. These steps create one, and fill it.</Note>}
      <div>
        <Button
          variant="secondary"
          // An icon that changes while it first loads would keep its old picture.
          icon={<Icon key={`${open}`} name={open ? 'angle-up' : 'angle-down'} />}
          aria-expanded={Boolean(open)}
          onClick={() => setOpen(!open)}
        >
          {open ? 'Hide the steps' : 'Show the steps'}
        </Button>
      </div>
      {open && <Steps key={savedDatabase} {...props} choices={choices} onChoose={setChoices} />}
    </Box>
  );
}

const TYPING_MS = 300;

interface StepsProps extends Omit<Props, 'needed' | 'savedDatabase'> {
  choices: Choices;
  onChoose: (choices: Choices) => void;
}

function Steps({ uid, version, database, table, choices, onChoose, onTable }: StepsProps) {
  const plan = useResource(
    // eslint-disable-next-line react-hooks/exhaustive-deps
    useCallback(() => getSetupPlan(uid, { ...choices, database, table }), [uid, version, choices, database, table]),
    TYPING_MS
  );
  const steps = plan.value?.steps ?? [];
  return (
    <>
      <ChoicesForm choices={choices} problems={plan.value?.problems ?? {}} onChange={onChoose} />
      <Problem text={plan.value?.problems.table} />
      <Problem text={plan.failure && `The steps could not be loaded. ${plan.failure}`} />
      {steps.map(({ title, where, entries, notes, done }, i) => (
        <StepBox key={title} title={title} number={i + 1} text={where} done={done}>
          {entries.map((entry) => (
            <EntryField key={entry.label} entry={entry} stale={plan.loading} />
          ))}
          {notes.map((note) => (
            <Note key={note}>{note}</Note>
          ))}
        </StepBox>
      ))}
      <StepBox title="Checklist" text="It follows the saved connection by itself.">
        <Checklist key={version} uid={uid} onTable={onTable} />
      </StepBox>
      <StepBox title="Dashboards and alerts" text="Import the dashboards from this data source's Dashboards tab.">
        <Stack alignItems="center" wrap="wrap">
          <LinkButton variant="secondary" icon="download-alt" href={alertRulesLink(uid)} target="_blank" download>
            Download the alert rules
          </LinkButton>
          <Text variant="bodySmall" color="secondary">
            They ask this data source. Put the file in Grafana&apos;s provisioning/alerting folder, and restart it.
          </Text>
        </Stack>
      </StepBox>
    </>
  );
}
