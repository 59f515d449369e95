import { Text } from '@grafana/ui';
import { useCallback, useMemo } from 'react';
import { Note } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { OwnTables } from '../mapping/OwnTables';
import { allowsRawSql, asText, isOn } from '../query/saved';
import { getTables } from '../resources';
import { Setup } from '../setup/Setup';
import { ConnectionSections } from './ConnectionSections';
import { DropCacheButton } from './DropCacheButton';
import { DurationSetting, NumberSetting, type Page, Section, SwitchSetting, Remark } from './fields';
import { QuestionTest } from './QuestionTest';
import { ScopeSetting } from './ScopeSetting';
import { TableSetting } from './TableSetting';

export function ConfigEditor(page: Page) {
  const { uid, version, jsonData } = page.options;
  // The back end lists the tables of the saved connection, and each save makes a new version.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  const listing = useResource(useCallback(() => getTables(uid), [uid, version]));
  const tables = listing.loading ? { ...listing, value: undefined, failure: undefined } : listing;
  // What was found in one database must not be shown for the next, not even until that answers.
  // eslint-disable-next-line react-hooks/exhaustive-deps -- As it was at the last save.
  const savedDatabase = useMemo(() => JSON.stringify([jsonData.host, jsonData.database]), [version]);
  return (
    <>
      <Text element="p" color="secondary">
        Reads the events that your broker writes to EMQX Tables. Only the host and the login are needed.
      </Text>
      <ConnectionSections page={page} />

      <Section
        title="Table"
        description="Audit tables are recognised by their columns. The broker's action, under Data Integration, names the one that it writes."
      >
        <TableSetting page={page} found={tables} />
      </Section>

      <Section
        title="Your own tables"
        description="If your rule already writes to a table with names of its own, say which column holds what. The table stays as it is."
      >
        <OwnTables key={savedDatabase} page={page} />
      </Section>

      <Section title="Set-up" description="What to enter in EMQX, so that the broker records its events in a table.">
        <Setup
          uid={uid}
          version={version}
          savedDatabase={savedDatabase}
          database={asText(jsonData.database)}
          table={asText(jsonData.table)}
          needed={tables.value?.length === 0}
          onTable={tables.retry}
        />
      </Section>

      <Section
        title="Limits"
        description="The database shares its processors with the broker's writes. Blank means the default."
      >
        <DurationSetting
          page={page}
          name="timeoutSeconds"
          label="Timeout"
          description="For one question, waiting included. Give seconds, or a length such as 2m."
          placeholder="60s"
        />
        <NumberSetting
          page={page}
          name="maxConnections"
          label="Connections"
          description="The most statements that run at once."
          placeholder="4"
          most={100}
        />
        <NumberSetting
          page={page}
          name="rowLimit"
          label="Row limit"
          description="The most rows or groups in one answer. An answer that is cut says so."
          placeholder="10000"
          most={1_000_000}
        />
      </Section>

      <Section
        title="Cache"
        description="Results for stretches of time that can no longer change are kept, so a refresh reads only what is new."
      >
        <NumberSetting
          page={page}
          name="cacheMegabytes"
          label="Cache size"
          description="Megabytes of memory. 0 turns the cache off."
          placeholder="128"
        />
        <NumberSetting
          page={page}
          name="stateMegabytes"
          label="Fleet memory"
          description="Megabytes for what is remembered of the fleet: sessions, subscriptions and properties. 512 holds two million clients."
          placeholder="512"
          least={1}
        />
        <DurationSetting
          page={page}
          name="lateSeconds"
          label="Late rows"
          description="How late a row may arrive. Nothing younger is cached. The broker holds a row for up to 5 minutes."
          placeholder="6m"
        />
        <DropCacheButton key={version} uid={uid} />
      </Section>

      <Section
        title="Privacy"
        description="Anyone who can view a dashboard can ask this data source any question. These settings bound what they can learn."
      >
        <ScopeSetting page={page} />
        <NumberSetting
          page={page}
          name="payloadLength"
          label="Payload length"
          description="Characters of a payload that may be seen and searched. At 0, no question reads payloads."
          placeholder="0"
          most={256 * 2 ** 20}
        />
        <SwitchSetting
          page={page}
          name="allowRawSql"
          label="Allow raw SQL"
          description="Lets every viewer run a SELECT of their own. It can read whole payloads, whatever the payload length, and any table that the user can."
        />
        {isOn(jsonData.allowRawSql) && !allowsRawSql(jsonData) && (
          <Remark>
            <Note warning>Raw SQL stays off while there is a scope.</Note>
          </Remark>
        )}
      </Section>

      <Section
        title="Test"
        description="Save & test checks the connection. After it, this asks each question once over the table's last 5 minutes, and lists those that fail. It only reads."
      >
        <QuestionTest key={version} uid={uid} />
      </Section>
    </>
  );
}
