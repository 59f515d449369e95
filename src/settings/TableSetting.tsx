import { Field } from '@grafana/ui';
import { useMemo } from 'react';
import { tableChoice } from '../controls/choices';
import { Note } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { useResource } from '../controls/useResource';
import { asText } from '../query/saved';
import { getTables } from '../resources';
import { type Page, set, WIDTH, Remark } from './fields';

export function TableSetting({ page }: { page: Page }) {
  const { uid, version, jsonData } = page.options;
  // The back end lists the tables of the saved connection, and each save makes a new version.
  // eslint-disable-next-line react-hooks/exhaustive-deps
  const { value: tables, failure } = useResource(useMemo(() => () => getTables(uid), [uid, version]));
  const name = asText(jsonData.table).trim();
  const chosen = tables?.find((table) => table.name === name);

  return (
    <>
      <Field
        label="Default table"
        description="For queries that name none. Left blank, each question takes the first table that records what it needs."
        invalid={Boolean(name && tables && !chosen)}
        error="The database has no audit table of this name."
      >
        <Picker
          id="emqx-audit-table"
          width={WIDTH}
          isClearable
          allowCustomValue
          placeholder="Automatic"
          options={tables?.map(tableChoice) ?? []}
          value={name}
          onChange={(table) => set(page, { table: table || undefined })}
        />
      </Field>
      <Remark>
        {failure !== undefined && <Note>Tables are listed here once Save & test passes. {failure}</Note>}
        {chosen && <Note>It has the {chosen.layout} layout.</Note>}
      </Remark>
    </>
  );
}
