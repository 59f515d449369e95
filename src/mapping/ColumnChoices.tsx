import { Button, Stack } from '@grafana/ui';
import { useState } from 'react';
import { termChoice } from '../controls/choices';
import { Choice, Choices, type ChoicesProps } from './Choice';
import { madeToWork } from './review';
import { columnsOf, withMember, withoutEvents } from './saved';

const ALWAYS_SHOWN = ['time', 'event', 'clientid'];

export function ColumnChoices({ offer, table, mapping, review, onChange }: ChoicesProps & { table: string }) {
  const [showsAll, setShowsAll] = useState(false);
  const named = columnsOf(mapping);
  const meanings = new Map(offer.keys.map(({ name, meaning }) => [name, meaning]));
  // A provisioned mapping may spell a key in its own way.
  const keys = [...new Set([...meanings.keys(), ...named.keys()])];
  const shown = keys.filter(
    (key) => showsAll || ALWAYS_SHOWN.includes(key) || named.has(key) || review?.columns[key] || review?.problems[key]
  );
  const columns =
    (offer.tables.find(({ name }) => name === table) ?? offer.tables.find(({ name }) => isAlike(name, table)))
      ?.columns ?? [];
  const options = columns.map(({ name, holds }) => termChoice({ name, meaning: `Holds ${holds}` }));
  const choose = (key: string, column: string) => {
    // The names were those of another column.
    const kept = key === 'event' ? withoutEvents(mapping) : mapping;
    // A blank keeps a column of the key's own name from being read.
    onChange(withMember(kept, key, column || (meanings.has(key) ? '' : undefined)));
  };

  return (
    <Choices title="Columns">
      {shown.map((key) => {
        const read = named.has(key) && key !== 'time' ? undefined : review?.columns[key];
        return (
          <Choice
            key={key}
            label={key}
            options={options}
            value={named.get(key) || read}
            placeholder="None"
            problem={review?.problems[key]}
            remark={madeToWork(review, key) || (meanings.get(key) ?? '')}
            onChange={(column) => choose(key, column)}
          />
        );
      })}
      {shown.length < keys.length && (
        <Stack>
          <Button variant="secondary" fill="text" size="sm" icon="plus" onClick={() => setShowsAll(true)}>
            Show the other fields
          </Button>
        </Stack>
      )}
    </Choices>
  );
}

function isAlike(name: string, typed: string): boolean {
  return name.toLowerCase() === typed.toLowerCase().replace(/^[\s"'`]+|[\s"'`]+$/g, '');
}
