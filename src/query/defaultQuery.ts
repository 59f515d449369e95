import { CoreApp } from '@grafana/data';
import type { Changes } from '../types';

export function defaultQuery(app?: CoreApp): Changes {
  switch (app) {
    case CoreApp.Explore:
      return { queryType: 'events', view: 'logs' };
    case CoreApp.UnifiedAlerting:
      return { queryType: 'drops', view: 'totals', filters: [{ field: 'class', op: '=', values: ['loss'] }] };
    default:
      return { queryType: 'drops', groupBy: ['reason'] };
  }
}
