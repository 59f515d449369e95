import { CustomVariableSupport, type DataQueryRequest } from '@grafana/data';
import type { AuditDataSource } from './datasource';
import { asVariableQuery, VariableEditor } from './editor/VariableEditor';
import type { AuditQuery } from './types';

export class VariableSupport extends CustomVariableSupport<AuditDataSource, AuditQuery> {
  editor = VariableEditor;

  constructor(private datasource: AuditDataSource) {
    super();
  }

  getDefaultQuery(): Partial<AuditQuery> {
    return asVariableQuery();
  }

  query(request: DataQueryRequest<AuditQuery>) {
    return this.datasource.query({ ...request, targets: request.targets.map(asVariableQuery) });
  }
}
