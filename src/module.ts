import { DataSourcePlugin } from '@grafana/data';
import { ConfigEditor } from './components/ConfigEditor';
import { QueryEditor } from './components/QueryEditor';
import { AuditDataSource } from './datasource';
import type { AuditQuery, Secrets, Settings } from './types';

export const plugin = new DataSourcePlugin<AuditDataSource, AuditQuery, Settings, Secrets>(AuditDataSource)
  .setConfigEditor(ConfigEditor)
  .setQueryEditor(QueryEditor);
