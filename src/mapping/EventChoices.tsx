import { Button, Input, Stack } from '@grafana/ui';
import { useState } from 'react';
import { nameChoice } from '../controls/choices';
import { Problem } from '../controls/layout';
import { Choice, CHOICE_WIDTH, Choices, type ChoicesProps } from './Choice';
import { madeToWork, nameKey } from './review';
import { EVERY_OTHER, eventsOf, withEvent } from './saved';

export function EventChoices({ offer, mapping, review, onChange }: ChoicesProps) {
  const [typed, setTyped] = useState('');
  const [added, setAdded] = useState<string[]>([]);
  const named = eventsOf(mapping);
  const found = new Map(review?.names.map((one) => [one.name, one]));
  const names = [...new Set([...found.keys(), ...named.keys(), ...added])].filter((name) => name !== EVERY_OTHER);
  const hasColumn = !review || review.columns.event !== undefined;
  const choice = (own: string) => ({
    options: offer.events.map(nameChoice),
    value: named.get(own),
    problem: review?.problems[nameKey(own)],
    onChange: (event: string) => onChange(withEvent(mapping, own, event)),
  });
  const add = () => {
    setAdded([...added, typed]);
    setTyped('');
  };

  return (
    <Choices title="Events">
      <Problem text={review?.problems.events} />
      {names.sort().map((own) => {
        const { event = '', likely = '' } = found.get(own) ?? {};
        const unknown = `Only the events question counts it.${likely && ` It may be ${likely}.`}`;
        return (
          <Choice
            {...choice(own)}
            key={own}
            label={`"${own}"`}
            placeholder={(!named.has(own) && event) || 'Not known'}
            remark={event ? madeToWork(review, nameKey(event)) : named.has(own) ? '' : unknown}
          />
        );
      })}
      <Choice
        {...choice(EVERY_OTHER)}
        label={hasColumn ? 'Any other name' : 'Every row'}
        placeholder="Not known"
        remark={
          hasColumn ? "EMQX's own names keep their meaning." : 'With no column for the event, a table holds one kind.'
        }
      />
      {hasColumn && (
        <Stack wrap="wrap">
          <Input
            aria-label="A name that is not listed"
            placeholder="A name that is not listed"
            width={CHOICE_WIDTH}
            value={typed}
            onChange={(event) => setTyped(event.currentTarget.value)}
            onKeyDown={(event) => {
              // Grafana's form would be saved.
              if (event.key === 'Enter') {
                event.preventDefault();
                if (typed) {
                  add();
                }
              }
            }}
          />
          <Button variant="secondary" disabled={!typed} onClick={add}>
            Add the name
          </Button>
        </Stack>
      )}
    </Choices>
  );
}
