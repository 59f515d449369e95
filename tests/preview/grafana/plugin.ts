// Loads dist/module.js as Grafana does: through SystemJS, with only the packages that Grafana supplies.
import 'systemjs/dist/system.js';
import 'systemjs/dist/extras/amd.js';
import * as emotion from '@emotion/css';
import * as data from '@grafana/data';
import * as runtime from '@grafana/runtime';
import * as ui from '@grafana/ui';
import * as react from 'react';
import * as jsxRuntime from 'react/jsx-runtime';
import * as rxjs from 'rxjs';
import { backendSrv } from './backend';
import { SETTINGS_URL } from './uid';

const SUPPLIED = {
  '@emotion/css': emotion,
  '@grafana/data': data,
  '@grafana/runtime': runtime,
  '@grafana/ui': ui,
  react,
  'react/jsx-runtime': jsxRuntime,
  rxjs,
};

export interface Demo {
  from: number;
  to: number;
  password: string;
  oddNames: Record<string, string>;
  /** The last hour of a made-up week, which has a database of its own. */
  simulated: { database: string; from: number; to: number };
}

export interface Loaded {
  meta: data.DataSourcePluginMeta;
  components: data.DataSourcePlugin<data.DataSourceApi>['components'];
  datasource: data.DataSourceApi;
  /** Its range is that of the simulated week while the data source reads that. */
  demo: Demo;
  isSimulated: boolean;
}

/** Points the data source at the simulated week, or back at the recording, and opens a page that shows it. */
export async function switchData({ demo, isSimulated }: Loaded) {
  if (isSimulated) {
    await backendSrv.delete(SETTINGS_URL);
  } else {
    const { jsonData } = await backendSrv.get<data.DataSourceInstanceSettings>(SETTINGS_URL);
    await backendSrv.put(SETTINGS_URL, { jsonData: { ...jsonData, database: demo.simulated.database } });
  }
  location.assign(isSimulated ? '/' : '/d/emqx-audit-incident');
}

export async function loadPlugin(): Promise<Loaded> {
  for (const [name, module] of Object.entries(SUPPLIED)) {
    System.addImportMap({ imports: { [name]: `supplied:${name}` } });
    System.set(`supplied:${name}`, { ...module });
  }
  const [module, meta, saved, demo] = await Promise.all([
    System.import('/dist/module.js'),
    backendSrv.get<data.DataSourcePluginMeta>('/dist/plugin.json'),
    backendSrv.get<data.DataSourceInstanceSettings>(SETTINGS_URL),
    backendSrv.get<Demo>('/api/demo'),
  ]);
  const plugin: data.DataSourcePlugin<data.DataSourceApi> = module.plugin;
  const settings: data.DataSourceInstanceSettings = { ...saved, meta, access: 'proxy', isDefault: true };
  const datasource = Object.assign(new plugin.DataSourceClass(settings), { components: plugin.components });
  // No name means the default, and a variable has only this one to choose.
  const isOurs = (ref?: data.DataSourceRef | string | null) => {
    const name = typeof ref === 'string' ? ref : ref?.uid;
    return !name || name.startsWith('$') || [settings.uid, settings.name].includes(name);
  };
  runtime.setDataSourceSrv({
    get: async (ref) =>
      isOurs(ref) ? datasource : Promise.reject(new Error(`No data source is ${JSON.stringify(ref)}.`)),
    getList: () => [settings],
    getInstanceSettings: (ref) => (isOurs(ref) ? settings : undefined),
    reload: () => {},
    registerRuntimeDataSource: () => {},
  });
  const isSimulated = 'database' in saved.jsonData && saved.jsonData.database === demo.simulated.database;
  const shown = isSimulated ? { ...demo, ...demo.simulated } : demo;
  return { meta, components: plugin.components, datasource, demo: shown, isSimulated };
}
