import { useEffect } from 'react';
import { Band, Controls, Note } from '../controls/layout';
import type { AuditQuery } from '../types';
import { AnswerDetails } from './AnswerDetails';
import { FiltersBand } from './FiltersBand';
import type { Form } from './form';
import { FormLoader } from './FormLoader';
import { OptionField } from './OptionField';
import type { EditorProps } from './QueryEditor';
import { QueryForm } from './QueryForm';
import { TablePicker } from './TablePicker';
import { useOptions } from './useOptions';
import { useOwnAnswer } from './useOwnAnswer';

/** Grafana saves a new variable's query as a string, and never gives it a refId. */
export function asVariableQuery(saved?: AuditQuery | string): AuditQuery {
  const query: Partial<AuditQuery> = typeof saved === 'string' ? { field: saved || undefined } : { ...saved };
  return { ...query, refId: query.refId ?? 'variable', queryType: query.queryType || 'values' };
}

function VariableForm({ form }: { form: Form }) {
  const { question, problems } = form;
  const options = useOptions(form);
  if (question?.name !== 'values' || problems.view || problems.groupBy) {
    return <QueryForm form={form} />;
  }
  return (
    <>
      <Band>
        <Controls>
          {options.map((option) => (
            <OptionField key={option.name} form={form} option={option} />
          ))}
          <TablePicker form={form} />
        </Controls>
        <Note>Lists the values that the field has in the time range.</Note>
      </Band>
      <FiltersBand form={form} question={question} />
    </>
  );
}

export function VariableEditor({ datasource, query: saved, range, onChange }: EditorProps) {
  const query = asVariableQuery(saved);
  // Grafana lists nothing for a variable whose query is blank, whatever defaults the editor shows.
  const isNew = !saved;
  useEffect(() => {
    if (isNew) {
      onChange(asVariableQuery());
    }
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Once for each new variable, however late Grafana saves it.
  }, [isNew]);
  const { frame, problems, failure } = useOwnAnswer(datasource, query, range);
  return (
    <FormLoader datasource={datasource} range={range} query={query} problems={problems} onChange={onChange}>
      {(form) => (
        <>
          <VariableForm form={form} />
          <AnswerDetails form={form} frame={frame} failure={failure} />
        </>
      )}
    </FormLoader>
  );
}
