import { DataSourcePlugin } from '@grafana/data';
import { AuditDataSource } from './datasource';
import { QueryEditor } from './editor/QueryEditor';
import { StartPage } from './explore/StartPage';
import { ConfigEditor } from './settings/ConfigEditor';
import type { AuditQuery, Secrets, Settings } from './types';

export const plugin = new DataSourcePlugin<AuditDataSource, AuditQuery, Settings, Secrets>(AuditDataSource)
  .setConfigEditor(ConfigEditor)
  .setQueryEditor(QueryEditor)
  .setQueryEditorHelp(StartPage);
