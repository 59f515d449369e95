// The preview: the built plugin on the real @grafana packages, in pages that stand in for Grafana's. Each link loads
// the page afresh, and with it the saved settings.

import 'uplot/dist/uPlot.min.css';
import { createTheme, ThemeContext } from '@grafana/data';
import { config, locationService, LocationServiceProvider } from '@grafana/runtime';
import type { Dashboard } from '@grafana/schema';
import { GlobalStyles, PortalContainer } from '@grafana/ui';
import { type ReactNode, useSyncExternalStore } from 'react';
import { createRoot } from 'react-dom/client';
import { Router } from 'react-router-dom';
import { App } from './App';
import { backendSrv } from './grafana/backend';
import { loadPlugin } from './grafana/plugin';
import { startServices } from './grafana/services';
import { registerPanels } from './panels/registry';

/** Scenes keep their variables in the address through Grafana's history object, so the router follows that. */
function GrafanaRouter({ children }: { children: ReactNode }) {
  const history = locationService.getHistory();
  const location = useSyncExternalStore(history.listen, () => history.location);
  return (
    <LocationServiceProvider service={locationService}>
      <Router location={location} navigator={history}>
        {children}
      </Router>
    </LocationServiceProvider>
  );
}

async function start(root: HTMLElement) {
  config.theme2 = createTheme({ colors: { mode: localStorage.getItem('theme') === 'light' ? 'light' : 'dark' } });
  await startServices();
  registerPanels();
  const loaded = await loadPlugin();
  const included = loaded.meta.includes?.filter(({ type }) => type === 'dashboard') ?? [];
  const dashboards = await Promise.all(included.map(({ path }) => backendSrv.get<Dashboard>(`/dist/${path}`)));
  // The browser tests call its hooks directly.
  Object.assign(window, { datasource: loaded.datasource });

  createRoot(root).render(
    <ThemeContext.Provider value={config.theme2}>
      <GlobalStyles />
      <GrafanaRouter>
        <App loaded={loaded} dashboards={dashboards} />
        <PortalContainer />
      </GrafanaRouter>
    </ThemeContext.Provider>
  );
}

start(document.getElementById('root')!);
