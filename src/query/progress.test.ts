import {
  createDataFrame,
  type DataFrame,
  type DataQueryRequest,
  type DataQueryResponse,
  type DataSourceInstanceSettings,
  FieldType,
  LoadingState,
} from '@grafana/data';
import { DataSourceWithBackend } from '@grafana/runtime';
import { delay, lastValueFrom, Observable, of, toArray } from 'rxjs';
import { AuditDataSource } from '../datasource';
import { setVariables } from '../testdata/variables';
import type { AuditQuery } from '../types';
import { between, column, respond } from './ask';

setVariables({});

const source = new AuditDataSource({ jsonData: {} } as DataSourceInstanceSettings);
jest.spyOn(source, 'getCatalog').mockRejectedValue(new Error('No catalog'));
const send = jest.spyOn(DataSourceWithBackend.prototype, 'query');
const range = between(0, 1000);

const counted = (refId = 'A') =>
  createDataFrame({
    refId,
    fields: [
      { name: 'time', type: FieldType.time, values: [1] },
      { name: 'count', values: [7] },
    ],
  });
const answered: DataQueryResponse = { data: [counted()], state: LoadingState.Done };

function timedOut(readMs?: number, step = 'first', ...others: DataFrame[]): DataQueryResponse {
  const progress = readMs === undefined ? undefined : { step, readMs, totalMs: 1000 };
  return {
    data: [createDataFrame({ refId: 'A', fields: [], meta: { custom: { progress } } }), ...others],
    errors: [{ refId: 'A', message: 'no answer within 60s' }],
    state: LoadingState.Error,
  };
}

function script(...rounds: DataQueryResponse[]) {
  send.mockReset();
  rounds.forEach((response) => send.mockReturnValueOnce(of(response).pipe(delay(0))));
}

const query = (target: Partial<AuditQuery> = {}) =>
  source.query({ range, targets: [{ refId: 'A', ...target }] } as DataQueryRequest<AuditQuery>);
const responses = (target?: Partial<AuditQuery>) => lastValueFrom(query(target).pipe(toArray()));
const shown = ({ state, data, errors }: DataQueryResponse) => [
  state,
  errors?.[0]?.message ?? data[0].meta?.notices?.[0].text ?? column(data[0], 'count')[0],
];

test('a question that gets further is asked again, over the same range, and shows how far it is', async () => {
  script(timedOut(400), timedOut(1000), answered);
  expect((await responses()).map(shown)).toEqual([
    ['Loading', 'Still reading: 40% so far.'],
    ['Loading', 'Still reading: 99% so far.'],
    ['Done', 7],
  ]);
  expect(send.mock.calls.map(([request]) => request.range)).toEqual([range, range, range]);
});

test("the first reading of the fleet's state says what it is, and the question's own reading follows it", async () => {
  script(timedOut(400, 'state'), timedOut(900, 'state'), timedOut(100), answered);
  expect((await responses()).map(shown)).toEqual([
    ['Loading', "Reading the fleet's history: 40% so far."],
    ['Loading', "Reading the fleet's history: 90% so far."],
    ['Loading', 'Still reading: 10% so far.'],
    ['Done', 7],
  ]);
});

test('no number is shown until every query of the panel has ended', async () => {
  script(timedOut(400, 'first', counted('B')), answered);
  const [loading] = await responses();
  expect(loading?.data.flatMap((frame: DataFrame) => frame.fields.map(({ values }) => values))).toEqual([
    ['Still reading: 40% so far.'],
  ]);
});

test("a later query's progress has the key of the answer, which Grafana then puts in its place", async () => {
  const slowSecond = timedOut(400);
  slowSecond.data = [counted('A'), { ...slowSecond.data[0], refId: 'B' }];
  script(slowSecond, { data: [counted('A'), counted('B')] });
  const keys = (await responses()).map(({ key, data }) => key ?? data[0].refId);
  expect(keys).toEqual([keys[1], keys[1]]);
});

test.each([
  ['cached nothing', [timedOut()]],
  ['got no further', [timedOut(400), timedOut()]],
  ['read again what the cache had let go', [timedOut(400), timedOut(400)]],
  ['fell back', [timedOut(400), timedOut(600), timedOut(500)]],
  ['went back to an earlier step', [timedOut(400), timedOut(100, 'second'), timedOut(300)]],
])('a round that %s is the last, and its error is shown', async (_, rounds) => {
  script(...rounds, answered);
  expect((await responses()).map(shown).at(-1)).toEqual(['Error', 'no answer within 60s']);
  expect(send).toHaveBeenCalledTimes(rounds.length);
});

test('cancelling ends the round under way, and starts no other', async () => {
  script(timedOut(400));
  const ended = jest.fn();
  const secondRound = new Promise<void>((begun) =>
    send.mockReturnValueOnce(
      new Observable(() => {
        begun();
        return ended;
      })
    )
  );
  const panel = query().subscribe();
  await secondRound;
  panel.unsubscribe();
  expect(ended).toHaveBeenCalled();
  expect(send).toHaveBeenCalledTimes(2);
});

test.each([
  ['annotations', [1]],
  ['logsVolume', [0, 1]],
] as const)('%s get the answer, and never the text of the progress', async (purpose, frames) => {
  script(timedOut(400), answered);
  const all = await responses({ purpose });
  expect(all.map(({ data }) => data.length)).toEqual(frames);
  expect(column(all.at(-1)?.data[0], 'count')).toEqual([7]);
});

test("an editor's own question, which nothing can cancel, has one round", async () => {
  script(timedOut(400), answered);
  const { frames, error } = await respond(source, {}, { range });
  expect([frames, error?.message]).toEqual([[], expect.stringContaining('timed out')]);
  expect(send).toHaveBeenCalledTimes(1);
});
