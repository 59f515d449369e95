// What a Grafana server's page sets up before any plugin runs.
import {
  type DataQueryRequest,
  type DataQueryResponse,
  type DataSourceApi,
  EventBusSrv,
  LoadingState,
  type PanelData,
  standardTransformers,
  standardTransformersRegistry,
  type TypedVariableModel,
} from '@grafana/data';
import { initPluginTranslations } from '@grafana/i18n';
import {
  setAppEvents,
  setBackendSrv,
  setRunRequest,
  setTemplateSrv,
  type TemplateSrv,
  toDataQueryError,
} from '@grafana/runtime';
import { sceneGraph, type SceneObject } from '@grafana/scenes';
import { catchError, defer, map, of, startWith } from 'rxjs';
import { backendSrv } from './backend';

let shownScene: SceneObject | undefined;

/** Variables that are asked for outside a query, as an editor does, are those of this scene. */
export function showScene(scene: SceneObject) {
  shownScene = scene;
}

const templateSrv: Pick<TemplateSrv, 'replace' | 'getVariables'> = {
  replace(text = '', scopedVars, format) {
    const scene = (scopedVars?.__sceneObject?.value.valueOf() as SceneObject | undefined) ?? shownScene;
    return scene ? sceneGraph.interpolate(scene, text, scopedVars, format as string) : text;
  },
  getVariables: () =>
    shownScene?.state.$variables?.state.variables.map(({ state }) => state as TypedVariableModel) ?? [],
};

function runRequest(datasource: DataSourceApi, given: DataQueryRequest, query = datasource.query.bind(datasource)) {
  // A variable's query is not the data source's to filter.
  const isVariable = given.requestId.startsWith('variable') || given.intervalMs === 0;
  const targets = given.targets.filter((target) => isVariable || (datasource.filterQuery?.(target) ?? true));
  const request = { ...given, targets };
  // As in Grafana, a response replaces only an earlier one with the same key, and the panel shows them all.
  const byKey = new Map<string, DataQueryResponse>();
  const panelData = (state = LoadingState.Done): PanelData => {
    const responses = [...byKey.values()];
    const errors = responses.flatMap((response) => response.errors ?? []);
    return {
      state: errors.length > 0 ? LoadingState.Error : state,
      request,
      timeRange: request.range,
      series: responses.flatMap((response) => response.data),
      errors: errors.length > 0 ? errors : undefined,
    };
  };
  return defer(() => query(request)).pipe(
    catchError((error) => of<DataQueryResponse>({ data: [], errors: [toDataQueryError(error)] })),
    map((response) => {
      byKey.set(response.key ?? response.data[0]?.refId ?? 'A', response);
      return panelData(response.state);
    }),
    startWith(panelData(LoadingState.Loading))
  );
}

export async function startServices() {
  await initPluginTranslations('preview', []);
  setBackendSrv(backendSrv);
  setAppEvents(new EventBusSrv());
  setTemplateSrv(templateSrv as TemplateSrv);
  setRunRequest(runRequest);
  standardTransformersRegistry.setInit(() =>
    [...new Set(Object.values(standardTransformers))].map((transformation) => ({
      id: transformation.id,
      name: transformation.name,
      transformation,
      editor: () => null,
      imageDark: '',
      imageLight: '',
    }))
  );
}
