import type { DataQueryRequest, DataQueryResponse, DataSourceApi } from '@grafana/data';
import type { Observable } from 'rxjs';
import type { Catalog, Table } from './catalog';
import type { AuditQuery, Settings } from './types';

/** All that editors and Explore's hooks need of the data source. Only module.ts imports the class itself. */
export interface Source extends DataSourceApi<AuditQuery, Settings> {
  readonly settings: Settings;
  query(request: DataQueryRequest<AuditQuery>): Observable<DataQueryResponse>;
  getCatalog(): Promise<Catalog>;
  getTables(): Promise<Table[]>;
}
