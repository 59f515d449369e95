import { RadioButtonGroup } from '@grafana/ui';
import { Band, Control } from '../controls/layout';
import { ANNOTATION_PRESETS, type Example } from '../query/examples';
import { withFilters } from '../query/literals';
import { asList } from '../query/saved';
import type { AuditQuery, Filter } from '../types';
import { AnswerDetails } from './AnswerDetails';
import { FormLoader } from './FormLoader';
import { type EditorProps, lastAnswer } from './QueryEditor';
import { QueryForm } from './QueryForm';

// A preset decides the question and the class. Other filters, such as a dashboard's client, are the user's.
const ofPreset = (filter: Filter) => filter.field === 'class';

function follows(query: AuditQuery, { query: preset }: Example): boolean {
  const classes = (filters?: Filter[]) =>
    JSON.stringify(
      asList(filters)
        .filter(ofPreset)
        .map(({ op, values }) => [op, values])
    );
  return query.queryType === preset.queryType && classes(query.filters) === classes(preset.filters);
}

/** Grafana runs an annotation's query by itself whenever it changes. */
export function AnnotationEditor({ datasource, query: saved, data, range, onChange }: EditorProps) {
  const query = saved.queryType ? saved : { ...saved, ...ANNOTATION_PRESETS[0]?.query };
  const { frame, problems } = lastAnswer(data, 'Anno');
  const apply = (title: string) => {
    const preset = ANNOTATION_PRESETS.find((other) => other.title === title)?.query;
    const own = asList(query.filters).filter((filter) => !ofPreset(filter));
    onChange(withFilters({ ...query, ...preset }, [...asList(preset?.filters), ...own]));
  };

  return (
    <FormLoader datasource={datasource} range={range} query={query} problems={problems} onChange={onChange}>
      {(form) => (
        <>
          <Band>
            <Control label="Preset">
              {(input) => (
                <RadioButtonGroup
                  {...input}
                  aria-label="Preset"
                  options={ANNOTATION_PRESETS.map(({ title, description }) => ({
                    value: title,
                    label: title,
                    description,
                  }))}
                  value={ANNOTATION_PRESETS.find((preset) => follows(query, preset))?.title}
                  onChange={apply}
                />
              )}
            </Control>
          </Band>
          <QueryForm form={form} onlyView="rows" />
          <AnswerDetails form={form} frame={frame} />
        </>
      )}
    </FormLoader>
  );
}
