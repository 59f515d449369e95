import {
  type AdHocVariableFilter,
  CoreApp,
  type DataFrame,
  type DataQueryRequest,
  type DataQueryResponse,
  type DataSourceGetTagKeysOptions,
  type DataSourceGetTagValuesOptions,
  type DataSourceInstanceSettings,
  type DataSourceWithLogsContextSupport,
  type DataSourceWithQueryModificationSupport,
  type DataSourceWithSupplementaryQueriesSupport,
  type DataSourceWithToggleableQueryFiltersSupport,
  LoadingState,
  type LogRowContextOptions,
  type LogRowModel,
  type QueryFilterOptions,
  type QueryFixAction,
  type ScopedVars,
  type SupplementaryQueryOptions,
  SupplementaryQueryType,
  type ToggleFilterAction,
} from '@grafana/data';
import { config, DataSourceWithBackend } from '@grafana/runtime';
import { combineLatest, filter, map, type Observable, of } from 'rxjs';
import { annotationSupport, toAnnotations } from './annotations';
import type { Catalog, Table } from './catalog';
import { contextQuery, logContext } from './explore/context';
import { addFilter, hasFilter, toggleFilter, withFilterButtons } from './explore/filters';
import { withLinks } from './explore/links';
import { logsVolume, volumeQuery } from './explore/volume';
import { askedOf, withAsked, withZone } from './query/asked';
import { defaultQuery } from './query/defaultQuery';
import { withFailure } from './query/failure';
import { interpolate } from './query/interpolate';
import { describeFilter } from './query/parts';
import { untilAnswered } from './query/progress';
import { asList, valuesOf, withCleanKeys } from './query/saved';
import { shownOf } from './query/shown';
import { adHocKeys, adHocValues } from './query/values';
import { getCatalog, getTables } from './resources';
import type { Source } from './source';
import type { AuditQuery, Settings } from './types';
import { VariableSupport } from './variables';

const MODIFICATIONS: Record<string, '=' | '!=' | undefined> = { ADD_FILTER: '=', ADD_FILTER_OUT: '!=' };

/** Grafana finds what a data source can do by the names of its methods. Each is answered by a module of its own. */
export class AuditDataSource
  extends DataSourceWithBackend<AuditQuery, Settings>
  implements
    Source,
    DataSourceWithLogsContextSupport<AuditQuery>,
    DataSourceWithSupplementaryQueriesSupport<AuditQuery>,
    DataSourceWithQueryModificationSupport<AuditQuery>,
    DataSourceWithToggleableQueryFiltersSupport<AuditQuery>
{
  readonly settings: Settings;
  private catalog?: Promise<Catalog>;

  constructor(instanceSettings: DataSourceInstanceSettings<Settings>) {
    super(instanceSettings);
    this.settings = instanceSettings.jsonData;
    this.annotations = annotationSupport;
    this.variables = new VariableSupport(this);
  }

  getCatalog(): Promise<Catalog> {
    this.catalog ??= getCatalog(this.uid).catch((error: unknown) => {
      this.catalog = undefined;
      throw error;
    });
    return this.catalog;
  }

  getTables(): Promise<Table[]> {
    return getTables(this.uid);
  }

  getDefaultQuery(app?: CoreApp): Partial<AuditQuery> {
    return defaultQuery(app);
  }

  filterQuery(query: AuditQuery): boolean {
    return !query.hide && Boolean(withCleanKeys(query).queryType);
  }

  getQueryDisplayText({ queryType, rawSql, groupBy, filters }: AuditQuery): string {
    const by = asList(groupBy).join(', ');
    const where = asList(filters)
      .filter((one) => valuesOf(one).length > 0)
      .map(describeFilter)
      .join(' and ');
    return rawSql || [queryType, by && `by ${by}`, where && `where ${where}`].filter(Boolean).join(' ');
  }

  query(request: DataQueryRequest<AuditQuery>): Observable<DataQueryResponse> {
    if (request.targets.some((target) => target.purpose === 'logsVolume')) {
      return logsVolume(this, request);
    }
    const targets = request.targets.map((target) => withZone(target, request.timezone));
    const asked = new Map(targets.map((target) => [target.refId, askedOf(target, request)]));

    const finish = (frame: DataFrame, { errors }: DataQueryResponse, catalog?: Catalog) => {
      const target = targets.find(({ refId }) => refId === frame.refId);
      if (target?.purpose === 'annotations') {
        const show = target.show ? shownOf(interpolate(target, request.scopedVars)) : [];
        return toAnnotations(frame, request.range, show, errors?.[0]?.message);
      }
      if (!catalog) {
        return frame;
      }
      const linked = request.app === CoreApp.Explore ? withLinks(this, frame, catalog) : frame;
      return withFilterButtons(linked, catalog, target);
    };
    // An answer does without its links and filter buttons where there is no catalog, as on a shared dashboard.
    const catalogIfAny = config.publicDashboardAccessToken ? of(undefined) : this.getCatalog().catch(() => undefined);
    const marksOnly = targets.every(({ purpose }) => purpose === 'annotations');
    const send = () => super.query({ ...request, targets }).pipe(map((response) => withFailure(response, targets)));
    return combineLatest([untilAnswered(send, request.range), catalogIfAny]).pipe(
      // Annotations have nowhere to show progress.
      filter(([{ state }]) => state !== LoadingState.Loading || !marksOnly),
      map(([response, catalog]) => ({
        ...response,
        // Grafana keeps the newest response of each key, which is by default its first frame's refId. Each of ours
        // is for the whole request, and must replace the one before.
        key: 'answer',
        data: response.data
          .map((frame) => finish(frame, response, catalog))
          .map((frame, i, all) =>
            frame.refId === all[i - 1]?.refId ? frame : withAsked(frame, asked.get(frame.refId ?? ''))
          ),
      }))
    );
  }

  applyTemplateVariables(query: AuditQuery, scopedVars: ScopedVars, filters?: AdHocVariableFilter[]): AuditQuery {
    return interpolate(query, scopedVars, filters);
  }

  getTagKeys(options?: DataSourceGetTagKeysOptions<AuditQuery>) {
    return adHocKeys(this, options);
  }

  getTagValues(options: DataSourceGetTagValuesOptions<AuditQuery>) {
    return adHocValues(this, options);
  }

  getSupportedSupplementaryQueryTypes(): SupplementaryQueryType[] {
    return [SupplementaryQueryType.LogsVolume];
  }

  getSupplementaryQuery({ type }: SupplementaryQueryOptions, query: AuditQuery): AuditQuery | undefined {
    return type === SupplementaryQueryType.LogsVolume ? volumeQuery(query) : undefined;
  }

  getSupplementaryRequest(type: SupplementaryQueryType, request: DataQueryRequest<AuditQuery>) {
    const targets = request.targets.flatMap((target) => this.getSupplementaryQuery({ type }, target) ?? []);
    return targets.length > 0 ? { ...request, targets } : undefined;
  }

  getLogRowContext = (row: LogRowModel, options?: LogRowContextOptions) => logContext(this, row, options);

  getLogRowContextQuery = async (row: LogRowModel) => contextQuery(row);

  getSupportedQueryModifications(): string[] {
    return Object.keys(MODIFICATIONS);
  }

  modifyQuery(query: AuditQuery, { type, options }: QueryFixAction): AuditQuery {
    const op = MODIFICATIONS[type];
    return op && options ? addFilter(query, op, options) : query;
  }

  toggleQueryFilter(query: AuditQuery, { type, options }: ToggleFilterAction): AuditQuery {
    return toggleFilter(query, type === 'FILTER_FOR' ? '=' : '!=', options);
  }

  queryHasFilter(query: AuditQuery, options: QueryFilterOptions): boolean {
    return hasFilter(query, '=', options);
  }
}
