import { fieldsFor, type Option } from '../catalog';
import { FieldsInput, fieldsProblem } from '../controls/FieldsInput';
import { Control } from '../controls/layout';
import { columnsOf, isNone, shownOf, withShown } from '../query/shown';
import type { Form } from './form';

export function ShowField({ form, option }: { form: Form; option: Option }) {
  const { catalog, question, query, problems, gapOf, onChange } = form;
  const fields = question ? fieldsFor(catalog, question, 'showFields') : [];
  const names = shownOf(query);
  // The back end lets a column that the rows have anyway be named too.
  const own = columnsOf(question, { ...query, show: [] });
  const further = names.filter((name) => !isNone(name) && !own.includes(name));

  return (
    <Control
      label={option.title}
      help={option.meaning}
      problem={problems[option.name] ?? fieldsProblem(fields, further)}
      grow
    >
      {(input) => (
        <FieldsInput
          {...input}
          placeholder={option.default}
          fields={fields}
          gapOf={gapOf}
          names={names}
          onChange={(next) => onChange(withShown(question, query, next))}
        />
      )}
    </Control>
  );
}
