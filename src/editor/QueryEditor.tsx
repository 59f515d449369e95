import { LoadingState, type PanelData, type QueryEditorProps } from '@grafana/data';
import { useEffect } from 'react';
import type { Source } from '../source';
import { ExportMenu } from '../export/ExportMenu';
import { metaOf } from '../query/ask';
import { defaultQuery } from '../query/defaultQuery';
import { withCleanKeys } from '../query/saved';
import type { AuditQuery, Settings } from '../types';
import { AnswerDetails } from './AnswerDetails';
import { ExamplesMenu } from './ExamplesMenu';
import { FormLoader } from './FormLoader';
import { QueryForm } from './QueryForm';

export type EditorProps = QueryEditorProps<Source, AuditQuery, Settings>;

/** While a query runs, the last error may be about a filter that has since moved. */
function lastAnswer(data: PanelData | undefined, refId: string) {
  const frame = data?.series.find((other) => other.refId === refId);
  return { frame, problems: data?.state === LoadingState.Loading ? undefined : metaOf(frame).problems };
}

export function QueryEditor({ app, datasource, query, data, range, onChange, onRunQuery }: EditorProps) {
  const { frame, problems } = lastAnswer(data, query.refId);
  const change = (changed: AuditQuery) => {
    onChange(changed);
    onRunQuery();
  };

  // Not every place in Grafana asks the data source for its default query.
  const isNew = !withCleanKeys(query).queryType;
  useEffect(() => {
    if (isNew) {
      change({ ...defaultQuery(app), ...query, queryType: defaultQuery(app).queryType });
    }
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Once for each new query, however late Grafana saves it.
  }, [isNew]);

  const { refId, hide, key, table } = query;
  return (
    <FormLoader datasource={datasource} range={range} query={query} problems={problems} onChange={change} inPanel>
      {(form) => (
        <>
          <QueryForm form={form} />
          <AnswerDetails form={form} frame={frame} request={data?.request}>
            <ExamplesMenu
              onChoose={(example) =>
                form.undo.replace({ refId, hide, key, table, datasource: query.datasource, ...example })
              }
            />
            <ExportMenu form={form} data={data} frame={frame} />
          </AnswerDetails>
        </>
      )}
    </FormLoader>
  );
}
