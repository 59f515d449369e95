import { Badge, Box, Button, Field, Stack, Text } from '@grafana/ui';
import { useCallback, useState } from 'react';
import { termChoice } from '../controls/choices';
import { Note, Problem } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { useResource } from '../controls/useResource';
import { getMappingOffer } from '../resources';
import { type Page, set, WIDTH } from '../settings/fields';
import type { Mapping } from '../types';
import { MappingEditor } from './MappingEditor';
import { Proposal } from './Proposal';
import { mappingsOf, membersOf, withMember } from './saved';

// The rest are in the picker.
const MOST_LISTED = 8;

export function OwnTables({ page }: { page: Page }) {
  const { uid, version, jsonData } = page.options;
  // The back end lists the tables of the saved connection, and each save makes a new version.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  const { value: offer, failure } = useResource(useCallback(() => getMappingOffer(uid), [uid, version]));
  const [opened, setOpened] = useState<string>();
  const mappings = mappingsOf(jsonData);
  if (!mappings) {
    return (
      <Box marginBottom={2}>
        <Problem text={`This is not a mapping for each table: ${JSON.stringify(jsonData.columns)}`} />
        <Button variant="secondary" size="sm" onClick={() => set(page, { columns: undefined })}>
          Clear the mappings
        </Button>
      </Box>
    );
  }

  const save = (table: string, mapping: Mapping | undefined) => {
    const columns = withMember(mappings, table, mapping);
    set(page, { columns: Object.keys(columns).length > 0 ? columns : undefined });
  };
  const mapped = Object.keys(mappings);
  const others = offer?.tables.filter(({ name }) => !mapped.includes(name)) ?? [];
  const unread = others.filter(({ layout }) => !layout).map(({ name }) => name);
  const listed = [...new Set([...mapped, ...unread.slice(0, MOST_LISTED), ...(opened ? [opened] : [])])].sort();
  const unlisted = others.filter(({ name }) => !listed.includes(name));

  return (
    <Box display="flex" direction="column" gap={1.5} marginBottom={2}>
      {failure !== undefined && <Note>Your tables cannot be listed yet. {failure}</Note>}
      {offer && listed.length === 0 && (
        <Note>{offer.tables.length > 0 ? 'Every table is recognised.' : 'The database has no tables yet.'}</Note>
      )}
      {listed.map((table) => {
        const isMapped = mapped.includes(table);
        const isOpen = opened === table;
        const editor = offer && { uid, offer, table };
        return (
          <Stack key={table} direction="column" gap={1} role="group" aria-label={`Table ${table}`}>
            <Stack alignItems="center" wrap="wrap">
              <Text weight="medium">{table}</Text>
              {isMapped && <Badge color="blue" text="Mapped" />}
              {unread.includes(table) && <Text color="secondary">is not recognised</Text>}
              {editor && (
                <Button variant="secondary" size="sm" onClick={() => setOpened(isOpen ? undefined : table)}>
                  {isOpen ? 'Close' : isMapped ? 'Edit the mapping' : 'Propose a mapping'}
                </Button>
              )}
              {isMapped && (
                <Button
                  variant="secondary"
                  fill="text"
                  size="sm"
                  onClick={() => {
                    save(table, undefined);
                    setOpened(undefined);
                  }}
                >
                  Remove the mapping
                </Button>
              )}
            </Stack>
            {editor && isOpen && isMapped && (
              <MappingEditor
                {...editor}
                mapping={membersOf(mappings[table]) ?? {}}
                onChange={(mapping) => save(table, mapping)}
              />
            )}
            {editor && isOpen && !isMapped && <Proposal {...editor} onAccept={(mapping) => save(table, mapping)} />}
          </Stack>
        );
      })}
      {unlisted.length > 0 && (
        <Field noMargin label="Map another table" description="A mapping takes the place of a recognised layout.">
          <Picker
            id="emqx-audit-own-table"
            width={WIDTH}
            placeholder="Choose a table"
            options={unlisted.map(({ name, layout }) =>
              termChoice({ name, meaning: layout ? `${layout} layout` : 'Not recognised' })
            )}
            value={undefined}
            onChange={setOpened}
          />
        </Field>
      )}
    </Box>
  );
}
