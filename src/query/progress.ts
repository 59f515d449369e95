// A question that times out keeps what it has read, so asking again gets further.
import {
  createDataFrame,
  type DataFrame,
  type DataQueryResponse,
  DataFrameType,
  FieldType,
  LoadingState,
  type TimeRange,
} from '@grafana/data';
import { concat, defer, mergeMap, type Observable, of } from 'rxjs';
import type { AnswerMeta, Progress } from '../types';

/** The first reading of every client's state. It covers the whole table, whatever the panel's range. */
const STATE_STEP = 'state';

const progressOf = (frame: DataFrame): Progress | undefined => (frame.meta?.custom as AnswerMeta | undefined)?.progress;

/**
 * Sends a request again for as long as one of its queries has read more than ever before. Between rounds it gives a
 * response that is still loading and holds no numbers. Unsubscribing ends it.
 */
export function untilAnswered(
  send: () => Observable<DataQueryResponse>,
  range: TimeRange
): Observable<DataQueryResponse> {
  const round = (best: ReadonlyMap<string, number>): Observable<DataQueryResponse> =>
    defer(send).pipe(
      mergeMap((response) => {
        const reached = new Map(best);
        const further = (response.data as DataFrame[]).flatMap((frame) => {
          const progress = progressOf(frame);
          // The cache may have let go of what an earlier round read, so each round must beat the best.
          const key = `${frame.refId} ${progress?.step}`;
          if (!progress || progress.readMs <= (best.get(key) ?? 0)) {
            return [];
          }
          reached.set(key, progress.readMs);
          return [stillReading(frame, progress, range)];
        });
        return further.length > 0
          ? concat(of({ data: further, state: LoadingState.Loading }), round(reached))
          : of(response);
      })
    );
  return round(new Map());
}

/** A panel with no rows would show its words for "none found". So it gets a row of text, or a line with no point. */
function stillReading({ refId, meta }: DataFrame, progress: Progress, range: TimeRange): DataFrame {
  const percent = Math.min(Math.floor((100 * progress.readMs) / progress.totalMs), 99);
  const text = `${progress.step === STATE_STEP ? "Reading the fleet's history" : 'Still reading'}: ${percent}% so far.`;
  const isGraph = meta?.type === DataFrameType.TimeSeriesMulti;
  return createDataFrame({
    refId,
    meta: {
      notices: [{ severity: 'info', text }],
      custom: { progress },
      preferredVisualisationType: isGraph ? 'graph' : 'table',
    },
    fields: isGraph
      ? [
          { name: 'time', type: FieldType.time, values: [range.from.valueOf()] },
          { name: text, type: FieldType.number, values: [null] },
        ]
      : [{ name: 'Progress', type: FieldType.string, values: [text] }],
  });
}
