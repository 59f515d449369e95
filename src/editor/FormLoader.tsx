import type { TimeRange } from '@grafana/data';
import { getTemplateSrv } from '@grafana/runtime';
import { LoadingPlaceholder, Stack } from '@grafana/ui';
import { type ReactNode, useCallback } from 'react';
import { type Catalog, named, type Table } from '../catalog';
import { Failure } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { useSteadyRange } from '../controls/useSteadyRange';
import type { Source } from '../source';
import { candidates, fieldGap } from '../query/coverage';
import { splitLeftovers } from '../query/leftovers';
import { withFilters } from '../query/literals';
import { allOptions } from '../query/parts';
import { asList, asText, withCleanKeys } from '../query/saved';
import type { AuditQuery, Problems } from '../types';
import type { Form } from './form';
import { useShelf } from './useShelf';
import { useUndo } from './useUndo';

interface Props {
  datasource: Source;
  range?: TimeRange;
  query: AuditQuery;
  /** Why the query failed when it was last run. */
  problems?: Problems;
  inPanel?: boolean;
  onChange: (query: AuditQuery) => void;
  children: (form: Form) => ReactNode;
}

function LoadedForm(props: Props & { catalog: Catalog; tables: Table[] }) {
  const { datasource, catalog, tables, problems = {}, inPanel, children } = props;
  const query = withCleanKeys(props.query, allOptions(catalog));
  const range = useSteadyRange(props.range);
  // A query that came by a link takes variables like any other once it is edited. SQL has a switch for that.
  const onChange = (changed: AuditQuery) => {
    const next = splitLeftovers(catalog, changed).used;
    props.onChange(next.literal && !next.rawSql ? withFilters(next, asList(next.filters)) : next);
  };
  const refit = useShelf(catalog);
  const undo = useUndo(catalog, query, onChange);
  const question = named(catalog.questions, query.queryType);
  const usable = candidates(tables, getTemplateSrv().replace(asText(query.table)) || datasource.settings.table);
  return children({
    datasource,
    query,
    range,
    onChange,
    refit,
    undo,
    catalog,
    tables,
    candidates: usable,
    question,
    gapOf: (field) => question && fieldGap(usable, question, field),
    problems,
    inPanel,
  });
}

export function FormLoader(props: Props) {
  const { datasource } = props;
  const catalog = useResource(useCallback(() => datasource.getCatalog(), [datasource]));
  const tables = useResource(useCallback(() => datasource.getTables(), [datasource]));

  if (catalog.failure !== undefined) {
    const title = 'The list of questions could not be loaded. Your query is unchanged.';
    return <Failure title={title} severity="error" reason={catalog.failure} retry={catalog.retry} />;
  }
  if (!catalog.value) {
    return <LoadingPlaceholder text="Loading the questions" />;
  }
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
      <LoadedForm {...props} catalog={catalog.value} tables={tables.value ?? []} />
    </Stack>
  );
}
