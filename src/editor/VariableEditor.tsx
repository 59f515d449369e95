import { useCallback, useMemo } from 'react';
import { Band, Controls, Note } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { useSteadyRange } from '../controls/useSteadyRange';
import { metaOf, respond } from '../query/ask';
import { ALL } from '../query/interpolate';
import type { AuditQuery } from '../types';
import { AnswerDetails } from './AnswerDetails';
import { FiltersBand } from './FiltersBand';
import { FormLoader } from './FormLoader';
import { OptionField } from './OptionField';
import type { EditorProps } from './QueryEditor';
import { QueryForm } from './QueryForm';
import { TablePicker } from './TablePicker';

/** Grafana saves a new variable's query as a string, and never gives it a refId. */
export function asVariableQuery(saved?: AuditQuery | string): AuditQuery {
  const query: Partial<AuditQuery> = typeof saved === 'string' ? { field: saved || undefined } : { ...saved };
  return { ...query, refId: query.refId ?? 'variable', queryType: query.queryType || 'values' };
}

export function VariableEditor({ datasource, query: saved, range: given, onChange }: EditorProps) {
  const query = useMemo(() => asVariableQuery(saved), [saved]);
  const range = useSteadyRange(given);
  // Grafana shows the values, but not that the list was cut, nor which control an error is about.
  const answer = useResource(useCallback(() => respond(datasource, query, { range }), [datasource, query, range]));
  const frame = answer.value?.frames[0];

  return (
    <FormLoader
      datasource={datasource}
      range={range}
      query={query}
      problems={answer.loading ? undefined : metaOf(frame).problems}
      onChange={onChange}
    >
      {(form) => (
        <>
          {form.question?.name === 'values' ? (
            <>
              <Band>
                <Controls>
                  {form.question.options?.map((option) => (
                    <OptionField key={option.name} form={form} option={option} />
                  ))}
                  <TablePicker form={form} />
                </Controls>
                <Note>
                  Lists the values that the field has in the time range. If you include All, set its custom value to{' '}
                  <code>{ALL}</code>: that turns the filter off, so values beyond the limit count too.
                </Note>
              </Band>
              <FiltersBand form={form} question={form.question} />
            </>
          ) : (
            <QueryForm form={form} />
          )}
          <AnswerDetails form={form} frame={frame} />
        </>
      )}
    </FormLoader>
  );
}
