import { fieldsFor, findField, named, type Question } from '../catalog';
import { termChoice } from '../controls/choices';
import { FieldsInput, fieldsProblem } from '../controls/FieldsInput';
import { Band, Control, Controls, Note } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { holdsVariable } from '../query/literals';
import { viewOf } from '../query/parts';
import { asList } from '../query/saved';
import type { Form } from './form';
import { OptionFields } from './OptionFields';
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
  const wrongGroup = problems.groupBy ?? (view?.aggregates ? fieldsProblem(fields, groups) : undefined);
  const hasGroups = (view?.aggregates && fields.length > 0) || wrongGroup;
  const gaps = hasGroups
    ? fixedGroups.flatMap((name) => findField(fields, name) ?? []).flatMap((field) => gapOf(field) ?? [])
    : [];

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
              <FieldsInput
                {...input}
                placeholder="Nothing"
                fields={fields}
                gapOf={gapOf}
                names={groups}
                onChange={(groupBy) => onChange(form.refit({ ...query, groupBy }))}
              />
            )}
          </Control>
        )}
        <OptionFields form={form} options={options} />
      </Controls>
      {[...new Set(gaps)].map((gap) => (
        <Note key={gap} warning>
          Not recorded: {gap}
        </Note>
      ))}
    </Band>
  );
}
