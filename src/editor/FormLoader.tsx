import type { TimeRange } from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';
import { Alert, Button, LoadingPlaceholder, Stack } from '@grafana/ui';
import { type ReactNode, useCallback } from 'react';
import { named } from '../catalog';
import { useResource } from '../controls/useResource';
import { useSteadyRange } from '../controls/useSteadyRange';
import type { Source } from '../source';
import { candidates, fieldGap } from '../query/coverage';
import { withFilters } from '../query/literals';
import { asList, asText } from '../query/saved';
import type { AuditQuery, Problems } from '../types';
import type { Form } from './form';

interface Props {
  datasource: Source;
  range?: TimeRange;
  query: AuditQuery;
  /** Why the query failed when it was last run. */
  problems?: Problems;
  onChange: (query: AuditQuery) => void;
  children: (form: Form) => ReactNode;
}

function Failure(props: { title: string; severity: 'error' | 'warning'; reason: string; retry: () => void }) {
  return (
    <Alert title={props.title} severity={props.severity} bottomSpacing={0}>
      <Stack alignItems="center" justifyContent="space-between">
        {props.reason}
        <Button variant="secondary" size="sm" onClick={props.retry}>
          Try again
        </Button>
      </Stack>
    </Alert>
  );
}

export function FormLoader({ datasource, range: given, query, problems = {}, onChange, children }: Props) {
  const range = useSteadyRange(given);
  const catalog = useResource(useCallback(() => datasource.getCatalog(), [datasource]));
  const tables = useResource(useCallback(() => datasource.getTables(), [datasource]));

  if (catalog.failure !== undefined) {
    const title = 'The list of questions could not be loaded. Your query is unchanged.';
    return <Failure title={title} severity="error" reason={catalog.failure} retry={catalog.retry} />;
  }
  if (!catalog.value) {
    return <LoadingPlaceholder text="Loading the questions" />;
  }
  const question = named(catalog.value.questions, query.queryType);
  const usable = candidates(
    tables.value ?? [],
    getTemplateSrv().replace(asText(query.table)) || datasource.settings.table
  );
  return (
    <Stack direction="column" gap={0.5}>
      {tables.failure !== undefined && (
        <Failure
          title="The list of tables could not be loaded"
          severity="warning"
          reason={tables.failure}
          retry={tables.retry}
        />
      )}
      {children({
        datasource,
        query,
        range,
        // A query that came by a link takes variables like any other once it is edited. SQL has a switch for that.
        onChange: (next) => onChange(next.literal && !next.rawSql ? withFilters(next, asList(next.filters)) : next),
        catalog: catalog.value,
        tables: tables.value ?? [],
        candidates: usable,
        question,
        gapOf: (field) => question && fieldGap(usable, question, field),
        problems,
      })}
    </Stack>
  );
}
