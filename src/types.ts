import type { DataSourceJsonData } from '@grafana/data';
import type { DataQuery } from '@grafana/schema';

export interface Filter {
  field: string;
  op: string;
  values: string[];
}

/** A saved query. The back end fills in defaults and checks it, so that panels and alerts agree. */
export interface AuditQuery extends DataQuery {
  view?: string;
  measure?: string;
  table?: string;
  groupBy?: string[];
  filters?: Filter[];
  timezone?: string;
  /** The options that the catalog names, and whatever a later release has saved. */
  [option: string]: unknown;
}

/** Provisioning may give any number as a string. */
export interface Settings extends DataSourceJsonData {
  host?: string;
  database?: string;
  user?: string;
  tlsMode?: string;
  table?: string;
  timeoutSeconds?: number | string;
  maxConnections?: number | string;
  rowLimit?: number | string;
  payloadLength?: number | string;
}

export interface Secrets {
  password?: string;
  tlsCACert?: string;
  tlsClientCert?: string;
  tlsClientKey?: string;
}
