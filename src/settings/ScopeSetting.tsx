import { getDataSourceSrv } from '@grafana/runtime';
import { Box, Button, Label } from '@grafana/ui';
import { useCallback, useMemo } from 'react';
import { FilterList } from '../controls/FilterList';
import { Problem } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { between } from '../query/ask';
import { scopeOf } from '../query/saved';
import { type Suggest, suggester } from '../query/values';
import { getCatalog } from '../resources';
import type { Source } from '../source';
import { type Page, set } from './fields';
import { useProblems } from './useProblems';

const DAY_MS = 86_400_000;

/** The settings page has no time range, and is not given the data source. */
function lastDayOf(uid: string): Suggest {
  return async (search) => {
    const datasource = (await getDataSourceSrv().get(uid)) as Source;
    const now = Date.now();
    return suggester(datasource, undefined, between(now - DAY_MS, now))(search);
  };
}

export function ScopeSetting({ page }: { page: Page }) {
  const { uid, jsonData } = page.options;
  const { value: catalog, failure } = useResource(useCallback(() => getCatalog(uid), [uid]));
  const scope = scopeOf(jsonData);
  const problems = useProblems(page.options, 'scope');
  const suggest = useMemo(() => lastDayOf(uid), [uid]);
  const events = useMemo(() => catalog?.questions.flatMap((question) => question.events) ?? [], [catalog]);

  return (
    <Box marginBottom={2} role="group" aria-label="Scope">
      <Label description="Filters that are added to every question, so that this data source shows one tenant. Viewers cannot remove them. A scope turns raw SQL off. The values on offer are those of the last day, within the scope that is saved.">
        Scope
      </Label>
      {failure !== undefined && (
        <Problem text={`The fields could not be loaded, and the scope is unchanged. ${failure}`} />
      )}
      {!scope && (
        <>
          <Problem text={`This is not a list of filters: ${JSON.stringify(jsonData.scope)}`} />
          <Button
            variant="secondary"
            size="sm"
            onClick={() => set(page, { scope: [{ field: 'username', op: '=', values: [] }] })}
          >
            Start again
          </Button>
        </>
      )}
      {catalog && scope && (
        <FilterList
          vocabulary={{
            fields: catalog.fields.filter((field) => field.inScope),
            catalog,
            events,
            suggest,
          }}
          filters={scope}
          problems={problems}
          onChange={(filters) => set(page, { scope: filters.length > 0 ? filters : undefined })}
        />
      )}
      {scope && <Problem text={problems.scope} />}
    </Box>
  );
}
