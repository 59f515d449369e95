import { fieldsFor, findField, named, type Question } from '../catalog';
import { fieldChoices, termChoice } from '../controls/choices';
import { fieldProblem } from '../controls/FilterRow';
import { Band, Control, Controls, Note } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { bestMatches } from '../controls/useTyping';
import { ValuesInput } from '../controls/ValuesInput';
import { holdsVariable } from '../query/literals';
import { viewOf } from '../query/parts';
import { asList } from '../query/saved';
import type { Form } from './form';
import { OptionField } from './OptionField';
import { unknownName } from './QuestionBand';
import { useOptions } from './useOptions';

/** The measure, groups and options: those that do something in the chosen view. */
export function ShapeBand({ form, question }: { form: Form; question: Question }) {
  const { catalog, query, problems, gapOf, onChange } = form;
  const view = viewOf(question, query);
  const measure = query.measure ? named(question.measures, query.measure) : question.measures[0];
  const options = useOptions(form);
  const hasMeasure = view?.aggregates && question.measures.length > 0;
  // The back end checks a measure in any view, so a wrong one has to be within reach.
  const wrongMeasure =
    question.measures.length > 0 ? (unknownName('measure', query.measure, measure) ?? problems.measure) : undefined;

  const fields = fieldsFor(catalog, question, 'groupFields');
  const groups = asList(query.groupBy).map(String);
  const fixedGroups = groups.filter((name) => !holdsVariable(name));
  const wrongGroup =
    problems.groupBy ??
    (view?.aggregates ? fixedGroups.map((name) => fieldProblem(fields, name)).find(Boolean) : undefined);
  const hasGroups = (view?.aggregates && fields.length > 0) || wrongGroup;
  const gaps = hasGroups
    ? fixedGroups.flatMap((name) => findField(fields, name) ?? []).flatMap((field) => gapOf(field) ?? [])
    : [];

  const offerGroups = (typed: string) => {
    const all = fieldChoices(fields, gapOf).map(({ value, description }) => ({ text: value, description }));
    const asTyped = typed.trim() ? [{ text: typed.trim(), description: 'As typed' }] : [];
    return [...bestMatches(all, typed, ({ text }) => [text]), ...asTyped];
  };

  if (!hasMeasure && !wrongMeasure && !hasGroups && options.length === 0) {
    return null;
  }
  return (
    <Band>
      <Controls>
        {(hasMeasure || wrongMeasure) && (
          <Control label="Measure" help={measure?.meaning} problem={wrongMeasure}>
            {(input) => (
              <Picker
                {...input}
                width={22}
                options={question.measures.map(termChoice)}
                value={measure?.name ?? query.measure}
                onChange={(name) => onChange(form.refit({ ...query, measure: name }))}
              />
            )}
          </Control>
        )}
        {hasGroups && (
          <Control label="Group by" problem={wrongGroup} grow>
            {(input) => (
              <ValuesInput
                {...input}
                placeholder="Nothing"
                chosen={groups.map((text) => ({ text, variable: holdsVariable(text) }))}
                offer={offerGroups}
                onAdd={({ text }) => onChange({ ...query, groupBy: [...groups, text] })}
                onKeep={(groupBy) => onChange({ ...query, groupBy })}
              />
            )}
          </Control>
        )}
        {options.map((option) => (
          <OptionField key={option.name} form={form} option={option} />
        ))}
      </Controls>
      {[...new Set(gaps)].map((gap) => (
        <Note key={gap} warning>
          Not recorded: {gap}
        </Note>
      ))}
    </Band>
  );
}
