import { toUtc } from '@grafana/data';
import {
  type AdHocFiltersVariable,
  type EmbeddedScene,
  SceneRefreshPicker,
  SceneTimePicker,
  SceneTimeRange,
  UrlSyncContextProvider,
  SceneControlsSpacer,
  VariableValueSelectors,
} from '@grafana/scenes';
import type { PanelContext } from '@grafana/ui';
import { useLayoutEffect } from 'react';
import type { Demo } from '../grafana/plugin';
import { showScene } from '../grafana/services';

const MARGIN_MS = 10_000;

/** Every page opens on the recording, unless its address gives another range. */
export function demoRange({ from, to }: Demo) {
  return new SceneTimeRange({ from: toUtc(from - MARGIN_MS).toISOString(), to: toUtc(to + MARGIN_MS).toISOString() });
}

export function controls() {
  return [
    new VariableValueSelectors({}),
    new SceneControlsSpacer(),
    new SceneTimePicker({ isOnCanvas: true }),
    new SceneRefreshPicker({ isOnCanvas: true }),
  ];
}

/** Makes a click on a cell's or a log line's filter button add to the variable. */
export function filteringInto(variable: AdHocFiltersVariable | undefined) {
  return (_: unknown, context: PanelContext) => {
    context.onAddAdHocFilter = variable && ((filter) => variable.updateFilters([...variable.state.filters, filter]));
  };
}

export function SceneFrame({ scene }: { scene: EmbeddedScene }) {
  useLayoutEffect(() => showScene(scene), [scene]);
  return (
    <UrlSyncContextProvider scene={scene}>
      <scene.Component model={scene} />
    </UrlSyncContextProvider>
  );
}
