import { type Catalog, named, type Option } from '../catalog';
import { Control } from '../controls/layout';
import { bestMatches } from '../controls/useTyping';
import { ValuesInput } from '../controls/ValuesInput';
import { holdsVariable } from '../query/literals';
import { asList, asText } from '../query/saved';
import type { Form } from './form';

function meaningOf({ questions }: Catalog, choice: string): string {
  const [question, measure] = choice.split('.');
  return (
    named(named(questions, question)?.measures, measure)?.meaning ?? "The query's own number at that earlier time."
  );
}

/** Picks measures of any question, each written as question.measure. */
export function MeasuresField({ form, option }: { form: Form; option: Option }) {
  const { catalog, query, problems, onChange } = form;
  const names = asList(query[option.name]).map(asText);
  const choices = (option.choices ?? []).map((text) => ({ text, description: meaningOf(catalog, text) }));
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
