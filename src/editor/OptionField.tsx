import type { Option } from '../catalog';
import { fieldChoices, optionChoice } from '../controls/choices';
import { DraftInput } from '../controls/DraftInput';
import { fieldProblem } from '../controls/FieldsInput';
import { Control } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { looksLikeVariable } from '../query/literals';
import { wholeNumberProblem } from '../query/wholeNumber';
import { asText } from '../query/saved';
import { choicesOf } from '../query/parts';
import type { Form } from './form';
import { MeasuresField } from './MeasuresField';
import { ShowField } from './ShowField';
import { ThresholdField } from './ThresholdField';

interface Props {
  form: Form;
  option: Option;
}

function PlainField({ form, option }: Props) {
  const { catalog, question, query, problems, gapOf, onChange } = form;
  const saved = asText(query[option.name]);
  const fields = catalog.fields.filter((field) => field.groupable);
  const isNumeric = option.kind === 'number' || option.kind === 'duration';

  const save = (typed: string) => {
    // Anything but a plain number is saved as typed, and marked.
    const value = isNumeric && /^\s*\d+\s*$/.test(typed) ? Number(typed) : typed || undefined;
    onChange(form.refit({ ...query, [option.name]: value }));
  };
  const checks: Partial<Record<Option['kind'], (typed: string) => string | undefined>> = {
    number: wholeNumberProblem,
    field: (name) => fieldProblem(fields, name),
  };
  const problem = saved && !looksLikeVariable(saved) ? checks[option.kind]?.(saved) : undefined;
  const choices = choicesOf(question, query, option)?.map((name) => optionChoice(option, name));
  const chosen = choices?.find(({ value }) => value === (saved || option.default));
  const help = chosen?.description ? `${option.meaning} ${chosen.value}: ${chosen.description}` : option.meaning;

  return (
    <Control label={option.title} help={help} problem={problem ?? problems[option.name]}>
      {(input) =>
        option.kind === 'choice' || option.kind === 'field' ? (
          <Picker
            {...input}
            // A shown column has a field's name, which is longer than any choice.
            width={option.kind === 'field' || saved.includes('.') ? 27 : 16}
            isClearable
            allowCustomValue={option.kind === 'field'}
            placeholder={option.default}
            options={choices ?? fieldChoices(fields, gapOf)}
            value={saved}
            onChange={save}
          />
        ) : (
          <DraftInput
            {...input}
            width={isNumeric ? 13 : option.example ? 24 : 18}
            placeholder={option.example ? `such as ${option.example}` : option.default}
            value={saved}
            onChange={save}
          />
        )
      }
    </Control>
  );
}

export function OptionField(props: Props) {
  switch (props.option.kind) {
    case 'threshold':
      return <ThresholdField {...props} />;
    case 'fields':
      return <ShowField {...props} />;
    case 'measures':
      return <MeasuresField {...props} />;
    default:
      return <PlainField {...props} />;
  }
}
