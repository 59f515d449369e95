import type { Option } from '../catalog';
import { Control } from '../controls/layout';
import { bestMatches } from '../controls/useTyping';
import { ValuesInput } from '../controls/ValuesInput';
import { holdsVariable } from '../query/literals';
import { asNames } from '../query/saved';
import type { Form } from './form';

/** Picks measures of any question, each written as question.measure. */
export function MeasuresField({ form, option }: { form: Form; option: Option }) {
  const { query, problems, onChange } = form;
  const names = asNames(query[option.name]);
  const choices = (option.choices ?? []).map((text) => ({ text, description: option.meanings?.[text] }));
  const save = (next: string[]) => onChange({ ...query, [option.name]: next.length > 0 ? next : undefined });

  return (
    <Control label={option.title} help={option.meaning} problem={problems[option.name]} grow>
      {(input) => (
        <ValuesInput
          {...input}
          placeholder={option.default}
          chosen={names.map((text) => ({ text, variable: holdsVariable(text) }))}
          offer={(typed: string) => bestMatches(choices, typed, ({ text }) => [text])}
          onAdd={({ text }) => save([...names, text])}
          onKeep={save}
        />
      )}
    </Control>
  );
}
