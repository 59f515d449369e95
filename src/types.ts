import type { DataSourceJsonData } from '@grafana/data';
import type { DataQuery } from '@grafana/schema';

export interface Filter {
  field: string;
  op: string;
  /** Keeps the rows that the filter would otherwise leave out. */
  not?: boolean | string;
  values: string[];
  /** Set as variables are expanded. The back end gives the error in place of an answer, and the warning as a notice. */
  error?: string;
  warning?: string;
}

/** A saved query. The back end fills in defaults and checks it, so that panels and alerts agree. */
export interface AuditQuery extends DataQuery {
  view?: string;
  measure?: string;
  table?: string;
  groupBy?: string[];
  /** Further columns of rows and logs. */
  show?: string[];
  beside?: string[];
  filters?: Filter[];
  /** Unlike filters, one that the question cannot apply is left out with a notice. */
  adhocFilters?: Filter[];
  timezone?: string;
  rawSql?: string;
  /** Nothing in the query is a variable. */
  literal?: boolean;
  /** Filter values that look like variables and are not. They are not escaped in place, since alerts run them as saved. */
  literalValues?: string[];
  /** Set on queries that Grafana runs for something other than a panel, whose frames are shaped to suit. */
  purpose?: 'annotations' | 'logsVolume' | 'editAsSql';
  /** The options that the catalog names, and whatever a later release has saved. */
  [option: string]: unknown;
}

export type Changes = Partial<AuditQuery>;

/** What is wrong with a query, by the key that it is about. Filters are filters[0], filters[1] and so on. */
export type Problems = Record<string, string | undefined>;

/** A frame's meta.custom. */
export interface AnswerMeta {
  table?: string;
  notices?: string[];
  /** Set if a query with the purpose editAsSql would get sql, its one statement as raw SQL. */
  editable?: boolean;
  sql?: string;
  /** Set if the table records none of the answer. */
  unrecorded?: boolean;
  problems?: Problems;
  progress?: Progress;
  /** Added by the front end, since the range and the variables move on while an answer is shown. */
  asked?: Asked;
}

/** A query as the back end got it, with its range in milliseconds. */
export interface Asked {
  query: AuditQuery;
  from: number;
  to: number;
}

/**
 * How much a question that timed out has read. readMs can be compared between rounds that have the same step. In the
 * step "state", both numbers are rows and not time.
 */
export interface Progress {
  step: string;
  readMs: number;
  totalMs: number;
}

/** A column for each key, blank or null for none, and under events EMQX's name for each of the table's own. */
export type Mapping = Record<string, unknown>;

/** Provisioning may give any number, boolean or list as a string. */
export interface Settings extends DataSourceJsonData {
  host?: string;
  database?: string;
  user?: string;
  tlsMode?: string;
  table?: string;
  scope?: Filter[] | string;
  /** The mapping of each table of the user's own design. */
  columns?: Record<string, unknown> | string;
  timeoutSeconds?: number | string;
  maxConnections?: number | string;
  rowLimit?: number | string;
  payloadLength?: number | string;
  allowRawSql?: boolean | string;
  cacheMegabytes?: number | string;
  stateMegabytes?: number | string;
  lateSeconds?: number | string;
  enableSecureSocksProxy?: boolean | string;
}

export interface Secrets {
  password?: string;
  tlsCACert?: string;
  tlsClientCert?: string;
  tlsClientKey?: string;
}
