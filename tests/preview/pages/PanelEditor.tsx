// One panel on a dashboard that has a multi-value variable, ad hoc filters and an annotation, with their editors.
import { CoreApp, FieldColorModeId, VariableRefresh } from '@grafana/data';
import {
  AdHocFiltersVariable,
  dataLayers,
  EmbeddedScene,
  SceneDataLayerSet,
  SceneFlexItem,
  SceneFlexLayout,
  sceneGraph,
  SceneQueryRunner,
  SceneReactObject,
  SceneVariableSet,
  QueryVariable,
  VizPanel,
} from '@grafana/scenes';
import type { DataQuery } from '@grafana/schema';
import { Box, Checkbox, Tab, TabsBar } from '@grafana/ui';
import { type ComponentType, useMemo, useState } from 'react';
import type { Loaded } from '../grafana/plugin';
import { UID } from '../grafana/uid';
import { keepInAddress } from './address';
import { QueryRow, runQuery } from './QueryRow';
import { controls, demoRange, filteringInto, SceneFrame } from './SceneFrame';

interface Parts {
  loaded: Loaded;
  runner: SceneQueryRunner;
  variable: QueryVariable;
  layer: dataLayers.AnnotationsDataLayer;
}

function setQuery(variable: QueryVariable, query: QueryVariable['state']['query']) {
  variable.setState({ query });
  if (variable.isActive) {
    variable.validateAndUpdate().subscribe({ error: (error) => variable.setState({ loading: false, error }) });
  }
}

function setTarget(layer: dataLayers.AnnotationsDataLayer, target: DataQuery | undefined) {
  layer.setState({ query: { ...layer.state.query, target } });
  if (layer.isActive) {
    layer.runLayer();
  }
}

function VariableTab({ loaded: { datasource }, variable, runner }: Parts) {
  const { query, allValue } = variable.useState();
  const { value: range } = sceneGraph.getTimeRange(variable).useState();
  const Editor = datasource.variables && 'editor' in datasource.variables ? datasource.variables.editor : undefined;
  const switchAllValue = () => {
    variable.setState({ allValue: allValue ? undefined : '$__all' });
    runner.runQueries();
  };
  return (
    <section aria-label="Variable">
      {Editor && (
        <Editor
          datasource={datasource}
          query={query}
          range={range}
          onChange={(next) => setQuery(variable, next)}
          onRunQuery={() => {}}
        />
      )}
      <Checkbox label="Custom all value: $__all" value={Boolean(allValue)} onChange={switchAllValue} />
    </section>
  );
}

function AnnotationTab({ loaded: { datasource }, layer }: Parts) {
  const { query: annotation } = layer.useState();
  const { value: range } = sceneGraph.getTimeRange(layer).useState();
  const Editor = datasource.annotations?.QueryEditor;
  return (
    <section aria-label="Annotation">
      {Editor && (
        <Editor
          datasource={datasource}
          query={annotation.target ?? { refId: 'Anno' }}
          range={range}
          onChange={(target) => setTarget(layer, target)}
          onRunQuery={() => layer.runLayer()}
        />
      )}
    </section>
  );
}

const TABS: Record<string, ComponentType<Parts>> = {
  Query: ({ loaded, runner }: Parts) => <QueryRow loaded={loaded} runner={runner} app={CoreApp.PanelEditor} />,
  Variable: VariableTab,
  Annotation: AnnotationTab,
};

function Editors(parts: Parts) {
  const [shown, setShown] = useState('Query');
  return (
    <Box width="100%">
      <TabsBar>
        {Object.keys(TABS).map((name) => (
          <Tab key={name} label={name} active={name === shown} onChangeTab={() => setShown(name)} />
        ))}
      </TabsBar>
      <Box paddingY={1}>
        {Object.entries(TABS).map(([name, Content]) => name === shown && <Content key={name} {...parts} />)}
      </Box>
    </Box>
  );
}

function toScene(loaded: Loaded): EmbeddedScene {
  const datasource = { uid: UID, type: loaded.meta.id };
  // As in Grafana, the query starts with nothing but its name.
  const runner = new SceneQueryRunner({ datasource, queries: [{ refId: 'A' }], maxDataPoints: 200 });
  const variable = new QueryVariable({
    name: 'client',
    datasource,
    query: { refId: 'variable', ...loaded.datasource.variables?.getDefaultQuery?.() },
    value: ['$__all'],
    text: ['All'],
    isMulti: true,
    includeAll: true,
    defaultToAll: true,
    refresh: VariableRefresh.onTimeRangeChanged,
  });
  const adHoc = new AdHocFiltersVariable({
    name: 'filters',
    label: 'Ad hoc',
    datasource,
    layout: 'combobox',
    supportsMultiValueOperators: loaded.meta.multiValueFilterOperators,
    useQueriesAsFilterForOptions: true,
  });
  const layer = new dataLayers.AnnotationsDataLayer({
    name: 'Events',
    isEnabled: true,
    query: { name: 'Events', datasource, enable: true, iconColor: 'red' },
  });
  keepInAddress('query', runner, {
    read: () => runner.state.queries[0]!,
    write: (query) => runQuery(runner, query),
    isBlank: (query) => !query.queryType,
  });
  keepInAddress('variable', variable, {
    read: () => variable.state.query,
    write: (query) => setQuery(variable, query),
  });
  keepInAddress('annotation', layer, {
    read: () => layer.state.query.target,
    write: (target) => setTarget(layer, target),
  });
  const panel = new VizPanel({
    title: 'Answer',
    pluginId: 'auto',
    $data: runner,
    fieldConfig: { defaults: { color: { mode: FieldColorModeId.PaletteClassic } }, overrides: [] },
    extendPanelContext: filteringInto(adHoc),
  });
  const editors = new SceneReactObject({
    reactNode: <Editors loaded={loaded} runner={runner} variable={variable} layer={layer} />,
  });
  return new EmbeddedScene({
    $timeRange: demoRange(loaded.demo),
    $variables: new SceneVariableSet({ variables: [variable, adHoc] }),
    $data: new SceneDataLayerSet({ layers: [layer] }),
    controls: controls(),
    body: new SceneFlexLayout({
      direction: 'column',
      children: [
        new SceneFlexItem({ height: 360, body: panel }),
        new SceneFlexItem({ ySizing: 'content', body: editors }),
      ],
    }),
  });
}

export function PanelEditor({ loaded }: { loaded: Loaded }) {
  return <SceneFrame scene={useMemo(() => toScene(loaded), [loaded])} />;
}
