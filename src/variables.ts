import { CustomVariableSupport, type DataQueryRequest } from '@grafana/data';
import type { Source } from './source';
import { asVariableQuery, VariableEditor } from './editor/VariableEditor';
import type { AuditQuery } from './types';

export class VariableSupport extends CustomVariableSupport<Source, AuditQuery> {
  editor = VariableEditor;

  constructor(private datasource: Source) {
    super();
  }

  getDefaultQuery(): Partial<AuditQuery> {
    return asVariableQuery();
  }

  query(request: DataQueryRequest<AuditQuery>) {
    return this.datasource.query({ ...request, targets: request.targets.map(asVariableQuery) });
  }
}
