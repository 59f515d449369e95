import type { TimeRange } from '@grafana/data';
import type { Catalog, Question, Table } from '../catalog';
import type { FieldGap } from '../controls/choices';
import type { Source } from '../source';
import type { AuditQuery, Problems } from '../types';
import type { Undo } from './useUndo';

/** What each part of an editor works from. */
export interface Form {
  datasource: Source;
  range: TimeRange;
  catalog: Catalog;
  tables: Table[];
  /** The tables that could answer this query. */
  candidates: Table[];
  query: AuditQuery;
  /** Undefined if the catalog has no such question. */
  question?: Question;
  gapOf: FieldGap;
  problems: Problems;
  /** Unset for a variable or an annotation, which would take a caption for a row. */
  inPanel?: boolean;
  onChange: (query: AuditQuery) => void;
  /** Fits the measure, groups and options to a change of view, measure, groups or option. */
  refit: (changed: AuditQuery) => AuditQuery;
  undo: Undo;
}
