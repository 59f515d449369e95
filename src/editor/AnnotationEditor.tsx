import { Band, Control } from '../controls/layout';
import { Radios } from '../controls/Radios';
import { ANNOTATION_PRESETS, type Example } from '../query/examples';
import { withFilters } from '../query/literals';
import { testOf } from '../query/ops';
import { asList, withCleanKeys } from '../query/saved';
import type { AuditQuery, Filter } from '../types';
import { AnswerDetails } from './AnswerDetails';
import type { Form } from './form';
import { FormLoader } from './FormLoader';
import type { EditorProps } from './QueryEditor';
import { QueryForm } from './QueryForm';
import { useOwnAnswer } from './useOwnAnswer';

/** An annotation marks rows, which have no groups to keep, and starts as the first preset. */
export function asAnnotationQuery(saved?: AuditQuery): AuditQuery {
  const { having: _having, ...query } = withCleanKeys({ refId: 'Anno', ...saved });
  return { ...query, ...(!query.queryType && ANNOTATION_PRESETS[0]?.query), view: 'rows' };
}

// A preset decides the question and the class. Other filters, such as a dashboard's client, are the user's.
const ofPreset = (filter: Filter) => filter.field === 'class';

function follows(query: AuditQuery, { query: preset }: Example): boolean {
  const classes = (filters?: Filter[]) =>
    JSON.stringify(
      asList(filters)
        .filter(ofPreset)
        .map((filter) => [testOf(filter), filter.values])
    );
  return query.queryType === preset.queryType && classes(query.filters) === classes(preset.filters);
}

function choose({ query, undo, onChange }: Form, title: string) {
  const preset = ANNOTATION_PRESETS.find((other) => other.title === title)?.query;
  const own = asList(query.filters).filter((filter) => !ofPreset(filter));
  const next = withFilters({ ...query, ...preset }, [...asList(preset?.filters), ...own]);
  // Going from one preset to another takes away nothing of the user's.
  (ANNOTATION_PRESETS.some((other) => follows(query, other)) ? onChange : undo.replace)(next);
}

/** Grafana runs an annotation's query by itself whenever it changes. */
export function AnnotationEditor({ datasource, query: saved, range, onChange }: EditorProps) {
  const query = asAnnotationQuery(saved);
  const { frame, problems, failure } = useOwnAnswer(datasource, query, range);

  return (
    <FormLoader datasource={datasource} range={range} query={query} problems={problems} onChange={onChange}>
      {(form) => (
        <>
          <Band>
            <Control label="Preset">
              {(input) => (
                <Radios
                  {...input}
                  aria-label="Preset"
                  options={ANNOTATION_PRESETS.map(({ title, description }) => ({
                    value: title,
                    label: title,
                    description,
                  }))}
                  value={ANNOTATION_PRESETS.find((preset) => follows(query, preset))?.title}
                  onChange={(title) => choose(form, title)}
                />
              )}
            </Control>
          </Band>
          <QueryForm form={form} forMarks />
          <AnswerDetails form={form} frame={frame} failure={failure} />
        </>
      )}
    </FormLoader>
  );
}
