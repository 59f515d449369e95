// Calls the hooks that Grafana's Explore calls, and opens the addresses that internal links make.
import {
  CoreApp,
  type DataFrame,
  type ExploreUrlState,
  FieldColorModeId,
  FieldMatcherID,
  hasSupplementaryQuerySupport,
  hasToggleableQueryFiltersSupport,
  LoadingState,
  type PanelData,
  SupplementaryQueryType,
} from '@grafana/data';
import { getRunRequest } from '@grafana/runtime';
import {
  EmbeddedScene,
  SceneDataNode,
  SceneFlexItem,
  SceneFlexLayout,
  SceneQueryRunner,
  SceneReactObject,
  SceneTimeRange,
  VizPanel,
} from '@grafana/scenes';
import { Collapse } from '@grafana/ui';
import { useMemo, useState } from 'react';
import { lastValueFrom } from 'rxjs';
import type { Loaded } from '../grafana/plugin';
import { UID } from '../grafana/uid';
import { fromAddress, keepInAddress } from './address';
import { QueryRow, runQuery } from './QueryRow';
import { controls, demoRange, SceneFrame } from './SceneFrame';

const LEVEL_COLORS = { info: 'green', warning: 'yellow', error: 'red' };

function StartPage({ loaded, runner }: { loaded: Loaded; runner: SceneQueryRunner }) {
  const { QueryEditorHelp } = loaded.components;
  const [open, setOpen] = useState(false);
  const [query] = runner.useState().queries;
  return (
    <div style={{ width: '100%' }}>
      <Collapse label="Start page" isOpen={open} onToggle={setOpen}>
        {QueryEditorHelp && query && (
          <QueryEditorHelp
            datasource={loaded.datasource}
            query={query}
            onClickExample={(example) => runQuery(runner, example)}
          />
        )}
      </Collapse>
    </div>
  );
}

function namedByLevel(frame: DataFrame): DataFrame {
  return {
    ...frame,
    fields: frame.fields.map((field) => ({
      ...field,
      config: { ...field.config, displayNameFromDS: field.labels?.level },
    })),
  };
}

function volumeItem({ datasource }: Loaded, runner: SceneQueryRunner): SceneFlexItem {
  const node = new SceneDataNode();
  const defaults = {
    decimals: 0,
    custom: { drawStyle: 'bars', barAlignment: 1, fillOpacity: 100, showPoints: 'never', stacking: { mode: 'normal' } },
  };
  const overrides = Object.entries(LEVEL_COLORS).map(([level, fixedColor]) => ({
    matcher: { id: FieldMatcherID.byName, options: level },
    properties: [{ id: 'color', value: { mode: FieldColorModeId.Fixed, fixedColor } }],
  }));
  const body = new VizPanel({
    title: 'Logs volume',
    pluginId: 'timeseries',
    $data: node,
    fieldConfig: { defaults, overrides },
  });
  const item = new SceneFlexItem({ height: 180, isHidden: true, body });

  const show = async ({ request }: PanelData) => {
    const type = SupplementaryQueryType.LogsVolume;
    const volume =
      request && hasSupplementaryQuerySupport(datasource, type) && datasource.getSupplementaryRequest?.(type, request);
    item.setState({ isHidden: !volume });
    item.parent?.forceRender();
    const data = volume && (await lastValueFrom(getRunRequest()(datasource, volume)));
    if (data && runner.state.data?.request === request) {
      node.setState({ data: { ...data, series: data.series.map(namedByLevel) } });
    }
  };
  runner.addActivationHandler(() => {
    const subscription = runner.subscribeToState(({ data }, before) => {
      if (data && data !== before.data && data.state !== LoadingState.Loading) {
        show(data);
      }
    });
    return () => subscription.unsubscribe();
  });
  return item;
}

function toScene(loaded: Loaded): EmbeddedScene {
  const { datasource } = loaded;
  const given = fromAddress<Partial<ExploreUrlState>>('left') ?? {};
  const first = { refId: 'A', ...datasource.getDefaultQuery?.(CoreApp.Explore) };
  const runner = new SceneQueryRunner({ datasource: { uid: UID }, queries: [first], maxDataPoints: 300 });
  keepInAddress<Partial<ExploreUrlState>>('left', runner, {
    read: () => ({ ...given, queries: runner.state.queries }),
    write: ({ queries }) => runQuery(runner, { ...(queries?.[0] ?? first), refId: 'A' }),
    isBlank: ({ queries }) => !queries?.[0]?.refId,
  });
  const answer = new VizPanel({
    title: 'Answer',
    pluginId: 'auto',
    fieldConfig: { defaults: { color: { mode: FieldColorModeId.PaletteClassic } }, overrides: [] },
    extendPanelContext: (_, context) => {
      context.onAddAdHocFilter = ({ key, value, operator }) => {
        const [query = first] = runner.state.queries;
        if (hasToggleableQueryFiltersSupport(datasource)) {
          const type = operator === '=' ? 'FILTER_FOR' : 'FILTER_OUT';
          runQuery(runner, datasource.toggleQueryFilter(query, { type, options: { key, value } }));
        }
      };
    },
  });
  const fitted = (reactNode: JSX.Element) =>
    new SceneFlexItem({ ySizing: 'content', body: new SceneReactObject({ reactNode }) });
  const scene = new EmbeddedScene({
    $timeRange: given.range
      ? new SceneTimeRange({ from: String(given.range.from), to: String(given.range.to) })
      : demoRange(loaded.demo),
    $data: runner,
    controls: controls(),
    body: new SceneFlexLayout({
      direction: 'column',
      children: [
        fitted(<QueryRow loaded={loaded} runner={runner} app={CoreApp.Explore} />),
        volumeItem(loaded, runner),
        new SceneFlexItem({ minHeight: 340, body: answer }),
        fitted(<StartPage loaded={loaded} runner={runner} />),
      ],
    }),
  });
  return Object.assign(scene, { enrichDataRequest: () => ({ app: CoreApp.Explore }) });
}

export function Explore({ loaded }: { loaded: Loaded }) {
  return <SceneFrame scene={useMemo(() => toScene(loaded), [loaded])} />;
}
