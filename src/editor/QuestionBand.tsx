import { Text } from '@grafana/ui';
import { named, type Table } from '../catalog';
import { capitalised, marked, termChoice } from '../controls/choices';
import { Band, Control, Controls, Note } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { Radios } from '../controls/Radios';
import { changeQuestion, changeView } from '../query/changeQuestion';
import { questionGap } from '../query/coverage';
import { holdsVariable } from '../query/literals';
import { makesMarks } from '../query/marks';
import { allowsRawSql, asText } from '../query/saved';
import type { AuditQuery } from '../types';
import type { Form } from './form';
import { TablePicker } from './TablePicker';
import { UndoBar } from './UndoBar';

interface Props {
  form: Form;
  /** Offers only the questions that an annotation can mark, and no choice of view. */
  forMarks?: boolean;
}

export function unknownName(what: string, saved: unknown, known: unknown): string | undefined {
  const name = asText(saved);
  return known || !name || holdsVariable(name) ? undefined : `There is no ${what} "${name}" here. Choose another.`;
}

function starterSql(table: Table | undefined): string | undefined {
  const time = table?.columns?.find((name) => /(^ts|timestamp)$/.test(name));
  return time && `SELECT *\nFROM "${table?.name}"\nWHERE $__timeFilter("${time}")\nORDER BY "${time}" DESC\nLIMIT 100`;
}

export function QuestionBand({ form, forMarks }: Props) {
  const { catalog, candidates, query, question, problems, undo, onChange } = form;
  const rawAllowed = allowsRawSql(form.datasource.settings);
  const offered = catalog.questions.filter(
    (other) => other === question || ((rawAllowed || !other.raw) && (!forMarks || makesMarks(other)))
  );
  const view = query.view ? named(question?.views, query.view) : question?.views[0];
  const gap = question && questionGap(candidates, question);

  const chooseQuestion = (name: string) => {
    const next = named(catalog.questions, name);
    if (!next) {
      onChange({ ...query, queryType: name });
    } else if (next !== question) {
      const changed = changeQuestion(catalog, query, next);
      undo.replace(next.raw ? { ...changed, rawSql: changed.rawSql ?? starterSql(candidates[0]) } : changed);
    }
  };
  const chooseView = (changed: AuditQuery) =>
    // What a view only has no use for is back with the next one that has.
    (Object.keys(query).every((key) => key in changed || !query[key]) ? onChange : undo.replace)(form.refit(changed));
  const rawProblem = question?.raw && !rawAllowed ? "This data source's settings do not allow raw SQL." : undefined;

  return (
    <Band>
      <Controls>
        <Control
          label="Question"
          problem={rawProblem ?? unknownName('question', query.queryType, question) ?? problems.queryType}
        >
          {(input) => (
            <Picker
              {...input}
              width={24}
              options={offered.map((other) => ({
                ...marked({ ...termChoice(other), label: other.title }, questionGap(candidates, other)),
                keywords: [other.keywords, other.meaning].join(' '),
              }))}
              value={question?.name ?? query.queryType}
              onChange={chooseQuestion}
            />
          )}
        </Control>
        {question && !forMarks && (question.views.length > 1 || !view) && (
          <Control label="View" problem={unknownName('view', query.view, view) ?? problems.view}>
            {(input) => (
              <Radios
                {...input}
                aria-label="View"
                options={question.views.map(({ name }) => ({ value: name, label: capitalised(name) }))}
                value={view?.name}
                onChange={(name) => chooseView(changeView(question, query, name))}
              />
            )}
          </Control>
        )}
        {!question?.raw && <TablePicker form={form} />}
      </Controls>
      {question && (
        <Text variant="bodySmall" color="secondary">
          {question.meaning}
        </Text>
      )}
      {gap && <Note warning>Not recorded: {gap}</Note>}
      {forMarks && question && !makesMarks(question) && (
        <Note warning>The rows of this question have no time, so it makes no marks. Choose another.</Note>
      )}
      <UndoBar undo={undo} />
    </Band>
  );
}
