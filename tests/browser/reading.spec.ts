// What a dashboard's reader sees around the numbers: colours, empty texts, links and headers.
import type { Dashboard } from '@grafana/schema';
import type { Locator, Page } from '@playwright/test';
import plugin from '../../plugin.json';
import { expect, type Preview, test } from './preview';
import { drops, fullLink, ledger } from './recording';

// Panels ask only once they are in view.
test.use({ viewport: { width: 1280, height: 2800 } });

const content = (scope: Page | Locator) => scope.getByTestId('data-testid panel content');

async function open(page: Page, board: string, variables: Record<string, string> = {}) {
  const search = new URLSearchParams(Object.entries(variables).map(([name, value]) => [`var-${name}`, value]));
  await page.goto(`/d/emqx-audit-${board}?${search}`);
}

async function expectTexts(preview: Preview, texts: Record<string, string | number | RegExp>) {
  for (const [title, text] of Object.entries(texts)) {
    await expect(content(preview.panel(title)), title).toHaveText(typeof text === 'number' ? String(text) : text);
  }
}

/** The colour of a tile's number, by the hue that a reader would call it. */
async function hueOf(preview: Preview, title: string) {
  const css = await content(preview.panel(title))
    .locator('span')
    .first()
    .evaluate((span) => getComputedStyle(span).color);
  const [red = 0, green = 0, blue = 0] = css.match(/\d+/g)?.map(Number) ?? [];
  if (red > green && red > blue) {
    return green > blue + 50 ? 'orange' : 'red';
  }
  return green > blue ? 'green' : 'blue';
}

const entries = (clientid: string, op: string) => ledger.filter((one) => one.clientid === clientid && one.op === op);

test('a client that said goodbye is healthy, and has no notice', async ({ page, preview }) => {
  await open(page, 'client', { client: 'normal-sub' });
  await expectTexts(preview, { Uptime: '100.00%', 'Lost on the way to it': 0, Findings: /No findings$/ });
  expect(await hueOf(preview, 'Uptime')).toBe('green');
  await expect(preview.panel('Connection state')).toContainText('offline');
  await expect(preview.panel('Connection state').getByRole('navigation'), 'a pager').toHaveCount(0);
  await expect(preview.panel('Uptime').getByLabel(/Look back/)).toHaveCount(0);
});

test('an id with a slip in it was not seen, and the near one is named', async ({ page, preview }) => {
  await open(page, 'client', { client: 'QueueFull-sub' });
  const near = /This id was not seen.*Did you mean "queuefull-sub"\?/;
  await expectTexts(preview, {
    'Lost on the way to it': 'Id not seen',
    Denials: 'Id not seen',
    Findings: near,
    Sessions: near,
  });
  await preview.page.getByRole('textbox', { name: 'Client id' }).fill('slow-sub ');
  await preview.page.keyboard.press('Enter');
  await expectTexts(preview, { Findings: /Did you mean "slow-sub"\?/, 'Broken off': 'Id not seen' });
});

test("the service report shows the delivery ratio's parts, and what it leaves out", async ({ page, preview }) => {
  const [acked, stuck] = [
    entries('redispatch-healthy', 'receive').length,
    entries('redispatch-stuck', 'receive').length,
  ];
  await open(page, 'service', { topic: 'factory/redispatch' });
  const ratio = `${((100 * acked) / (acked + stuck)).toFixed(2)}%`;
  await expectTexts(preview, { 'Delivery ratio': ratio, Acked: acked, Unacked: stuck, 'Lost at QoS 1 or 2': 0 });
  expect(await hueOf(preview, 'Delivery ratio')).toBe('orange');
  await expect(page.getByText('passed it to another member')).toBeVisible();

  await page.getByRole('textbox', { name: 'Topic' }).fill('factory/qos0off');
  await page.keyboard.press('Enter');
  const lost = drops.filter(({ topic }) => topic === 'factory/qos0off').length;
  await expectTexts(preview, { 'Delivery ratio': '100.00%', Lost: lost, 'Lost at QoS 0': lost });
  expect(await hueOf(preview, 'Delivery ratio')).toBe('blue');
});

test('what a table does not record is not called empty', async ({ page, preview }) => {
  await open(page, 'service', { table: 'mqtt_audit_logs' });
  await expectTexts(preview, {
    Deliveries: /^\d+$/,
    'Delivery ratio': 'Not recorded',
    'Delivery ratio over time': /^Not recorded/,
    'Delivery ratio by topic level 1': /Not recorded$/,
  });
  await open(page, 'access', { table: 'emqx_client_lifecycle_logs' });
  await expectTexts(preview, { 'Denials by source': /Not recorded$/ });
});

test('messages of which nothing more is recorded may not have arrived', async ({ page, preview }) => {
  const missing = entries('queuefull-pub', 'publish').length - entries('queuefull-sub', 'receive').length;
  await open(page, 'client', { client: 'queuefull-pub', table: 'mqtt_audit_logs' });
  const list = preview.panel('Messages that may not have arrived');
  await expect(list.getByRole('grid')).toHaveAttribute('aria-rowcount', String(missing + 1));
  await expect(list).toContainText('unknown');
  await expectTexts(preview, { 'Connection state': /Not recorded$/ });
});

test("a denied topic leads to the client's refusals, and the trace keeps the client", async ({ page, preview }) => {
  const denied = fullLink.filter(({ result, topic }) => result === 'deny' && topic === 'secret/keys');
  await open(page, 'client', { client: 'acl-pub' });
  await expect(page.getByRole('link', { name: 'Message trace' })).toHaveAttribute('href', /var-client=acl-pub(&|$)/);
  await preview.panel('Messages that may not have arrived').getByRole('link', { name: 'secret/keys' }).first().click();

  await expect(page.getByRole('textbox', { name: 'Client id' })).toHaveValue('acl-pub');
  const own = denied.filter(({ clientid }) => clientid === 'acl-pub');
  await expect(preview.logLines('Evidence')).toHaveText(own.map(() => /result=deny topic=secret\/keys/));
  await expect(preview.panel('Outcomes').getByRole('grid')).toHaveAttribute('aria-rowcount', String(own.length + 1));
  await expect(preview.panel('Journey').getByRole('listitem')).toHaveText([/denied: publish secret\/keys/]);

  await preview.panel('Outcomes').getByRole('link', { name: 'secret/keys' }).first().click();
  await expectTexts(preview, { Denials: denied.length, 'Denied on these topics': /acl-pub/ });
});

test('a cell that names nobody has nothing to click, and a client called (none) has', async ({ page, preview }) => {
  // The recording has no such client, so one is given the label that it would have.
  await page.route('**/api/ds/query*', async (route) => {
    const response = await route.fetch();
    const body = (await response.text()).replaceAll('"slow-sub"', JSON.stringify('"(none)"'));
    await route.fulfill({ response, body });
  });
  await open(page, 'delivery');
  const losses = drops.filter(({ reason }) => /queue_full|expired|qos0_msg|receive_max/.test(reason ?? ''));
  const subscribers = new Set(losses.filter(({ event }) => event === 'delivery.dropped').map((row) => row.clientid));
  const ranking = preview.panel('Losses by subscriber');
  await expect(ranking.getByRole('grid')).toHaveAttribute('aria-rowcount', String(subscribers.size + 2));
  await expect(ranking.getByRole('link').filter({ visible: true })).toHaveCount(subscribers.size);
  await expect(ranking.getByRole('link', { name: '(none)' })).toHaveAttribute('href', /var-client=%28none%29&/);
  await expect(preview.panel('Newest losses')).toContainText('receive_maximum_exceeded');
  await expect(page.locator('a[href*="var-client=&"]').filter({ visible: true })).toHaveCount(0);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});

test("the overview's findings have a line for each kind, losses first", async ({ page, preview }) => {
  const clients = (...reasons: string[]) =>
    String(new Set(drops.filter(({ reason }) => reasons.includes(reason ?? '')).map((row) => row.clientid)).size);
  await open(page, 'overview');
  await expect(preview.panel('Findings')).toContainText('Cannot log in');
  const lines = await preview.rows([/^Finding/, /^Clients/], 'Findings');
  expect(lines.slice(0, 2)).toEqual([
    ['Queue overflow', clients('queue_full')],
    ['Lost while away', clients('expired', 'qos0_msg')],
  ]);
  expect(new Set(lines.map(([kind]) => kind)).size).toBe(lines.length);
});

test('a panel that is still reading, or has failed, does not say that nothing is recorded', async ({
  page,
  preview,
}) => {
  await open(page, 'access');
  await expectTexts(preview, { Denials: /^\d+$/, 'Newest denials': /acl-/ });
  let fail = () => {};
  const failing = new Promise<void>((resolve) => (fail = resolve));
  const asked = new Set<string>();
  await page.route('**/api/ds/query*', async (route) => {
    const queries = JSON.stringify(route.request().postDataJSON().queries);
    if (asked.has(queries)) {
      await failing;
    }
    asked.add(queries);
    const type = queries.includes('"view":"series"') ? 'timeseries-multi' : 'table';
    const meta = { type, custom: { notices: [], progress: { step: 'a', readMs: 400, totalMs: 1000 } } };
    const frames = [{ schema: { refId: 'A', meta, fields: [] }, data: { values: [] } }];
    await route.fulfill({ status: 400, json: { results: { A: { error: 'no answer', status: 504, frames } } } });
  });
  await page.getByTestId('data-testid RefreshPicker run button').click();
  await expectTexts(preview, { Denials: 'Still reading: 40% so far.', 'Newest denials': /Still reading: 40%/ });
  await expect(page.getByText(/missing a time field|Not recorded/)).toHaveCount(0);
  fail();
  await expectTexts(preview, { Denials: 'No answer', 'Newest denials': 'No answer' });
});

test('every panel is drawn at 1280 px, in plain words and with nothing cut off', async ({ page }) => {
  for (const { path } of plugin.includes) {
    const { uid, panels = [] }: Dashboard = await (await page.request.get(`/dist/${path}`)).json();
    await page.goto(`/d/${uid}`);
    await expect(content(page)).toHaveText(panels.map(() => /^(?!Loading|No answer)[^]/));
    await expect(page.getByTestId('data-testid Panel status error')).toHaveCount(0);
    await expect(page.getByText(/cannot draw|unexpected error/)).toHaveCount(0);

    const headings = page.locator('section h2, [role=columnheader] button');
    const codes = (await headings.allTextContents()).filter((text) => /^[a-z]|[a-z][A-Z_][a-z]|[a-z]\.\w/.test(text));
    expect(codes, uid ?? '').toEqual([]);
    await expect(page.getByLabel(/[a-z]Seconds|raise the limit/)).toHaveCount(0);
    // Devices choose their ids and topics, of any length. Those of the overview's rows are of a usual one.
    const whole = uid === 'emqx-audit-overview' ? headings.or(page.getByRole('gridcell')) : headings;
    const cut = await whole
      .or(page.getByRole('grid'))
      .evaluateAll((all) =>
        all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent?.slice(0, 60))
      );
    expect(cut, uid ?? '').toEqual([]);
  }
});
