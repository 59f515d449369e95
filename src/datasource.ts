import type { AdHocVariableFilter, DataQueryRequest, ScopedVars } from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';
import type { Catalog, Table } from './catalog';
import { interpolate } from './interpolate';
import type { AuditQuery, Settings } from './types';

export class AuditDataSource extends DataSourceWithBackend<AuditQuery, Settings> {
  getDefaultQuery(): Partial<AuditQuery> {
    return { queryType: 'drops', groupBy: ['reason'] };
  }

  filterQuery(query: AuditQuery): boolean {
    return !query.hide && Boolean(query.queryType);
  }

  /** Grafana does not tell a back end the dashboard's time zone, so it travels in each query. */
  query(request: DataQueryRequest<AuditQuery>) {
    const inBrowserZone = !request.timezone || request.timezone === 'browser';
    const zone = inBrowserZone ? Intl.DateTimeFormat().resolvedOptions().timeZone : request.timezone;
    const targets = request.targets.map((target) => ({ ...target, timezone: target.timezone || zone }));
    return super.query({ ...request, targets });
  }

  applyTemplateVariables(query: AuditQuery, scopedVars: ScopedVars, filters?: AdHocVariableFilter[]): AuditQuery {
    return interpolate(query, scopedVars, filters);
  }

  getCatalog(): Promise<Catalog> {
    return this.getResource('catalog', undefined, { showErrorAlert: false });
  }

  getTables(): Promise<Table[]> {
    return this.getResource('tables', undefined, { showErrorAlert: false });
  }
}
