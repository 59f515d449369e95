import type { CoreApp } from '@grafana/data';
import { sceneGraph, type SceneQueryRunner } from '@grafana/scenes';
import type { DataQuery } from '@grafana/schema';
import { Stack } from '@grafana/ui';
import type { Loaded } from '../grafana/plugin';

export function runQuery(runner: SceneQueryRunner, query: DataQuery) {
  runner.setState({ queries: [query] });
  runner.runQueries();
}

/** The plugin's query editor, on a runner's one query. */
export function QueryRow({ loaded, runner, app }: { loaded: Loaded; runner: SceneQueryRunner; app: CoreApp }) {
  const { QueryEditor } = loaded.components;
  const { queries, data } = runner.useState();
  const { value: range } = sceneGraph.getTimeRange(runner).useState();
  const [query] = queries;
  return (
    <section aria-label="Query" style={{ width: '100%' }}>
      <Stack direction="column">
        {QueryEditor && query && (
          <QueryEditor
            app={app}
            datasource={loaded.datasource}
            query={query}
            data={data}
            range={range}
            onChange={(changed) => runner.setState({ queries: [changed] })}
            onRunQuery={() => runner.runQueries()}
          />
        )}
      </Stack>
    </section>
  );
}
