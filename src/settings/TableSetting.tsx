import { Field } from '@grafana/ui';
import type { Table } from '../catalog';
import { tableChoice } from '../controls/choices';
import { Note } from '../controls/layout';
import { Picker } from '../controls/Picker';
import type { Resource } from '../controls/useResource';
import { mappingsOf } from '../mapping/saved';
import { asText } from '../query/saved';
import { type Page, set, WIDTH, Remark } from './fields';

export function TableSetting({ page, found }: { page: Page; found: Resource<Table[]> }) {
  const { jsonData } = page.options;
  const { value: tables, failure } = found;
  const name = asText(jsonData.table).trim();
  const chosen = tables?.find((table) => table.name === name);

  return (
    <>
      <Field
        label="Default table"
        description="For queries that name none. Left blank, each question takes the first table that records what it needs."
        invalid={Boolean(name && tables && !chosen && !mappingsOf(jsonData)?.[name])}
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
