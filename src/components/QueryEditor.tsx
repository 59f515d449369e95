import type { QueryEditorProps } from '@grafana/data';
import { Alert, LoadingPlaceholder } from '@grafana/ui';
import { useCallback } from 'react';
import type { AuditDataSource } from '../datasource';
import type { AuditQuery, Settings } from '../types';
import { QueryForm } from './QueryForm';
import { useResource } from './useResource';

type Props = QueryEditorProps<AuditDataSource, AuditQuery, Settings>;

export function QueryEditor({ datasource, query, onChange, onRunQuery }: Props) {
  const catalog = useResource(useCallback(() => datasource.getCatalog(), [datasource]));
  const tables = useResource(useCallback(() => datasource.getTables(), [datasource]));

  if (catalog.failure !== undefined) {
    return <Alert title="The list of questions could not be loaded. Your query is unchanged.">{catalog.failure}</Alert>;
  }
  if (!catalog.value) {
    return <LoadingPlaceholder text="Loading the questions" />;
  }
  return (
    <>
      {tables.failure !== undefined && (
        <Alert severity="warning" title="The list of tables could not be loaded">
          {tables.failure}
        </Alert>
      )}
      <QueryForm
        catalog={catalog.value}
        tables={tables.value ?? []}
        query={query}
        onChange={(changes) => {
          onChange({ ...query, ...changes });
          onRunQuery();
        }}
      />
    </>
  );
}
