import type {
  DataFrame,
  DataQueryRequest,
  LogRowContextOptions,
  LogRowModel,
  SupplementaryQueryType,
} from '@grafana/data';
import type { AuditDataSource } from '../../src/datasource';
import { EXAMPLES } from '../../src/query/examples';
import type { AuditQuery } from '../../src/types';
import { expect, type Preview, test } from './preview';
import { about, countBy, fullLink } from './recording';

declare const datasource: AuditDataSource;

const ofClient = (value: string) => [{ field: 'client', op: '=', values: [value] }];

/** Runs a logs query in the page, and the volume query that the data source makes of it. Both are counted by level. */
function levels({ page, demo }: Preview, query: object) {
  return page.evaluate(
    async ({ target, from, to }) => {
      const run = (request?: DataQueryRequest<AuditQuery>) =>
        new Promise<DataFrame[]>((next, error) =>
          datasource.query(request!).subscribe({ next: ({ data }) => next(data), error })
        );
      const request = {
        targets: [target],
        range: { from, to },
        intervalMs: 1000,
        scopedVars: {},
      } as unknown as DataQueryRequest<AuditQuery>;
      const [logs] = await run(request);
      const volume = await run(datasource.getSupplementaryRequest('LogsVolume' as SupplementaryQueryType, request));
      const totals = volume.map(({ fields: [, counts] }) => [
        counts?.labels?.level,
        String(counts?.values.reduce((a, b) => a + b)),
      ]);
      return {
        lines: logs?.fields.find(({ name }) => name === 'severity')?.values as string[],
        volume: Object.fromEntries(totals),
        refIds: [...new Set(volume.map(({ refId }) => refId))],
      };
    },
    { target: { refId: 'A', view: 'logs', limit: 10_000, ...query }, ...demo }
  );
}

test('the volume counts each line once, at its level', async ({ preview }) => {
  await preview.explore();
  await expect(preview.panel('Logs volume')).toContainText('error');

  const whole = await levels(preview, { queryType: 'events' });
  expect(whole.lines).toHaveLength(fullLink.length);
  expect(whole.refIds).toEqual(['log-volume-A']);
  for (const query of [
    ...['emqx_full_link_events', 'emqx_client_lifecycle_logs', 'mqtt_audit_logs'].map((table) => ({
      queryType: 'events',
      table,
    })),
    ...['lifecycle', 'disconnects', 'loginFailures', 'denials', 'drops', 'publishes'].map((queryType) => ({
      queryType,
    })),
    { queryType: 'events', filters: [{ field: 'event', op: '=', values: ['client.connected'] }] },
    { queryType: 'events', filters: ofClient('slow-pub'), adhocFilters: [{ field: 'qos', op: '>', values: ['0'] }] },
  ]) {
    const { lines, volume } = await levels(preview, query);
    expect(lines.length).toBeGreaterThan(0);
    expect(volume, JSON.stringify(query)).toEqual(countBy(lines, (level) => level));
  }
  const cut = await levels(preview, { queryType: 'events', limit: 5 });
  expect(cut.volume).toEqual(whole.volume);
});

test("the context is the same client's lines, with none missed, repeated or out of order", async ({
  page,
  preview,
}) => {
  // The row limit cuts every page, so the lines that follow have to be searched for.
  for (const [client, rowLimit] of [
    ['steady-sink', 40],
    ['queuefull-sub', 10_000],
  ] as const) {
    await preview.configure({ rowLimit: 10_000 });
    await preview.explore();
    const frame = await page.evaluateHandle(
      ({ filters, from, to }) => {
        const targets = [{ refId: 'A', queryType: 'events', view: 'logs', order: 'asc', filters }];
        const request = { targets, range: { from, to }, scopedVars: {} } as unknown as DataQueryRequest<AuditQuery>;
        return new Promise<DataFrame>((next) => datasource.query(request).subscribe(({ data }) => next(data[0])));
      },
      { filters: ofClient(client), ...preview.demo }
    );
    const ids = await frame.evaluate(({ fields }) => fields.find(({ name }) => name === 'id')!.values);
    expect(ids).toHaveLength(about(client).length);
    await preview.configure({ rowLimit });

    for (const index of [0, 2, 17, ids.length - 1]) {
      const sides = await frame.evaluate(async (dataFrame, rowIndex) => {
        const cells = (from: DataFrame, name: string) => from.fields.find((field) => field.name === name)!.values;
        const [labels, timeEpochMs] = ['labels', 'timestamp'].map((name) => cells(dataFrame, name)[rowIndex]);
        const row = { dataFrame, rowIndex, labels, timeEpochMs } as LogRowModel;
        const side = async (direction: string) =>
          (await datasource.getLogRowContext(row, { direction, limit: 12 } as LogRowContextOptions)).data.flatMap(
            (found) => cells(found, 'id')
          );
        return { before: await side('BACKWARD'), after: await side('FORWARD') };
      }, index);
      expect(sides).toEqual({
        before: ids.slice(0, index).reverse().slice(0, 12),
        after: ids.slice(index + 1, index + 13),
      });
    }
  }
});

test('a line leads to its context, to filters, to its client and to its message', async ({ page, preview }) => {
  const { oddNames } = preview.demo;
  const client = oddNames['slow-sub']!;
  const lost = about('slow-sub').filter((row) => row.reason === 'queue_full');
  const allDrops = fullLink.filter((row) => row.reason === 'queue_full');
  await preview.explore({
    queryType: 'drops',
    view: 'logs',
    table: 'odd_names',
    filters: [{ field: 'reason', op: '=', values: ['queue_full'] }],
  });
  const open = () =>
    preview
      .logLines()
      .filter({ hasText: `clientid=${client}` })
      .first()
      .click();

  await open();
  await preview.click('Show context');
  const context = page.getByRole('dialog').getByRole('listitem');
  await expect(context).toHaveCount(21);
  await expect(context.filter({ hasNotText: `clientid=${client}` })).toHaveCount(0);
  await expect(context.filter({ hasText: 'message.acked' }).first()).toBeVisible();
  await page.keyboard.press('Escape');

  await preview.click('Filter for clientid');
  await expect(preview.logLines()).toHaveCount(lost.length);
  await preview.click('Filter for clientid');
  await expect(preview.logLines()).toHaveCount(allDrops.length);
  await preview.click('Filter out clientid');
  await expect(preview.logLines()).toHaveCount(allDrops.length - lost.length);
  await preview.click('Remove filter 2');
  await expect(preview.logLines()).toHaveCount(allDrops.length);

  await page.getByRole('link', { name: 'Trace this message' }).click();
  await expect.poll(() => preview.rows([/^subscriber/i, /^outcome/i])).toEqual([[client, 'dropped']]);
});

test("an id survives a link to its client's timeline", async ({ page, preview }) => {
  const { oddNames } = preview.demo;
  const filters = [{ field: 'clientid', op: '=', values: Object.values(oddNames) }];
  // Links on rows are the back end's, and those on totals the front end's.
  for (const [recorded, view] of [
    ['noack-half', 'rows'],
    ['queuefull-sub', 'totals'],
    ['slow-sub', 'rows'],
    ['noack-never', 'totals'],
    ['noack-never', 'rows'],
  ] as const) {
    const name = oddNames[recorded]!;
    await preview.explore({
      queryType: 'disconnects',
      view,
      groupBy: ['clientid'],
      table: 'odd_names',
      filters,
      literal: true,
    });
    await preview.panel().getByText(name, { exact: true }).first().click();
    if (view === 'rows') {
      await page.getByRole('link', { name: "Client's timeline" }).click();
    }
    await expect(preview.logLines()).toHaveCount(about(recorded).length);
    await expect(page.getByRole('group', { name: 'Filters' }).getByText(name, { exact: true })).toBeVisible();
  }

  await test.step('and an edit after that', async () => {
    await preview.click('Add filter');
    await preview.choose('Filter 2 field', 'event');
    await preview.pick('Filter 2 values', 'message.delivered');
    await expect(preview.logLines()).toHaveCount(
      about('noack-never').filter((row) => row.event === 'message.delivered').length
    );
  });
});

test('every example on the start page has an answer', async ({ page, preview }) => {
  const all = Object.entries(EXAMPLES).flatMap(([heading, examples]) =>
    examples.map((example) => ({
      ...example,
      // The recording has no earlier days to compare with, few attributes, and no commands.
      isSimulated: !['Devices', 'Messages', 'Access'].includes(heading) || example.query.queryType === 'commands',
    }))
  );
  for (const isSimulated of [false, true]) {
    await preview.configure({ database: isSimulated ? preview.demo.simulated.database : 'public' });
    await preview.explore();
    await page.getByText('Start page').click();
    for (const { title, query } of all.filter((example) => example.isSimulated === isSimulated)) {
      const answered = page.waitForResponse(
        (response) => response.request().postDataJSON()?.queries?.[0].refId === 'A'
      );
      await preview.click(title);
      const response = await answered;
      expect(response.request().postDataJSON().queries[0]).toMatchObject(query);
      const { schema, data } = (await response.json()).results.A.frames[0];
      // Only the simulated disconnects have a cause. Other traits must have found clients to compare.
      const compared = /affected clients \((\d+)\)/.exec(JSON.stringify(schema.meta.notices))?.[1];
      const found = data.values[0].length || (query.queryType === 'disconnects' ? 0 : Number(compared));
      expect(found, title).toBeGreaterThan(0);
      await expect(page.getByRole('region', { name: 'Query' }).getByRole('alert')).toHaveCount(0);
    }
  }

  await preview.click('Show the recording');
  await expect(page.getByRole('button', { name: 'Show a simulated week' })).toBeVisible();
});
