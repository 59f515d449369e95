import { marked, tableChoice } from '../controls/choices';
import { Control } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { questionGap } from '../query/coverage';
import type { Form } from './form';

export function TablePicker({ form: { datasource, tables, query, question, problems, onChange } }: { form: Form }) {
  return (
    <Control label="Table" problem={problems.table}>
      {(input) => (
        <Picker
          {...input}
          width={30}
          isClearable
          allowCustomValue
          placeholder={datasource.settings.table || 'Automatic'}
          options={tables.map((table) => marked(tableChoice(table), question && questionGap([table], question)))}
          value={query.table}
          onChange={(name) => onChange({ ...query, table: name || undefined })}
        />
      )}
    </Control>
  );
}
