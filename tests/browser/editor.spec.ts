import { expect, test } from './preview';
import { countBy, drops, fullLink, ledger } from './recording';

test('the four main questions are built by clicking', async ({ page, preview }) => {
  await page.goto('/panel');

  await test.step('a new query draws something at once', async () => {
    await expect(page.getByText('Dropped messages', { exact: true })).toBeVisible();
    await expect(preview.panel()).toContainText('queue_full');
  });

  await test.step('drop reasons', async () => {
    await preview.radio('Totals');
    await preview.expectTotals(countBy(drops, (row) => row.reason));
  });

  await test.step('denials by client', async () => {
    await preview.choose('Question', 'Authorization denials');
    await preview.choose('Group by', 'clientid');
    await preview.click('Add filter');
    await preview.choose('Filter 1 field', 'action');
    await preview.pick('Filter 1 values', 'publish');
    const refused = ledger.filter((entry) => entry.refused === 'acl');
    // The broker publishes a will, so no client saw that one refused.
    await preview.expectTotals({ ...countBy(refused, (entry) => entry.clientid), 'will-denied': '1' });
  });

  await test.step('ack ratio', async () => {
    await preview.choose('Question', 'Ack ratio');
    await preview.click('Add filter');
    await preview.choose('Filter 1 field', 'topic');
    await preview.enter('Filter 1 values', 'factory/noack/+');
    const count = (op: string, client: string) =>
      ledger.filter((entry) => entry.op === op && entry.clientid === client).length;
    const percent = (client: string) => `${(100 * count('ack', client)) / count('receive', client)}%`;
    await preview.expectTotals({ 'noack-never': percent('noack-never'), 'noack-half': percent('noack-half') });
  });

  await test.step('the lifecycle of a client that never got in', async () => {
    await preview.click('Remove filter 1');
    await preview.choose('Question', 'Client lifecycle');
    await preview.radio('Logs');
    await preview.click('Add filter');
    await preview.pick('Filter 1 values', 'authn-unknown');
    const attempts = ledger.filter((entry) => entry.op === 'connect' && entry.clientid === 'authn-unknown');
    expect(attempts.every((entry) => entry.connack !== 0)).toBe(true);
    await expect(preview.logLines()).toHaveCount(2 * attempts.length);
    await expect(preview.logLines().filter({ hasText: 'client.connack clientid=authn-unknown' })).toHaveCount(
      attempts.length
    );
  });
});

test('reasons show their meaning, and what a table lacks is marked before it is asked for', async ({
  page,
  preview,
}) => {
  await preview.explore({ queryType: 'drops', view: 'totals', filters: [{ field: 'reason', op: '=', values: [] }] });
  await preview.box('Filter 1 values').click();
  await expect(preview.option('queue_full')).toContainText(/queue_full.*queue/);
  await expect(preview.option('keepalive_timeout')).toHaveCount(0);
  await page.keyboard.press('Escape');

  await preview.choose('Table', 'mqtt_audit_logs');
  await preview.box('Question').fill('denials');
  await expect(preview.option('Authorization denials')).toContainText('Not recorded');

  await preview.explore({ queryType: 'denials', view: 'totals', table: 'emqx_client_lifecycle_logs' });
  await preview.box('Group by').click();
  await expect(preview.option('ip')).toContainText('Not recorded');
  await expect(preview.option('topic')).not.toContainText('Not recorded');
});

test('a wrong value is marked at its field, with the reason, and stays', async ({ page, preview }) => {
  const filters = [
    { field: 'ip', op: 'cidr', values: [] },
    { field: 'clientid', op: '=~', values: [] },
  ];
  await preview.explore({ queryType: 'disconnects', filters });
  const expectMarked = async (control: ReturnType<typeof preview.box>, reason: RegExp) => {
    const problem = page.getByRole('region', { name: 'Query' }).getByRole('alert');
    await expect(problem).toHaveText([reason]);
    const [above, below] = [await control.boundingBox(), await problem.boundingBox()];
    expect(below!.y - above!.y).toBeGreaterThan(0);
    expect(below!.y - above!.y).toBeLessThan(50);
  };

  await preview.enter('Filter 2 values', 'dev-(');
  await expectMarked(preview.box('Filter 2 values'), /not an RE2 expression/);
  await expect(page.getByRole('group', { name: 'Filters' }).getByText('dev-(', { exact: true })).toBeVisible();
  await preview.click('Remove filter 2');

  await preview.enter('Filter 1 values', '10.0.0/99');
  await expectMarked(preview.box('Filter 1 values'), /10\.0\.0\/99/);
  await preview.click('Remove filter 1');

  for (const [label, typed, reason] of [
    ['Time zone', 'Mars/Olympus', /unknown time zone/],
    ['Limit', 'ten', /whole number/],
    ['Limit', '99999999999999', /whole number/],
  ] as const) {
    const input = page.getByRole('textbox', { name: label });
    await input.fill(typed);
    await input.press('Enter');
    await expectMarked(input, reason);
    await expect(input).toHaveValue(typed);
    await input.clear();
    await input.press('Enter');
  }

  await preview.choose('Table', 'no_such_table');
  await expectMarked(preview.box('Table'), /emqx_full_link_events/);
});

test('the SQL is one click away, and can be edited with the columns completed', async ({ page, preview }) => {
  await preview.configure({ allowRawSql: 'true' });
  const filters = [{ field: 'clientid', op: '=', values: ['${__from}'] }];
  await preview.explore({
    queryType: 'events',
    view: 'totals',
    groupBy: ['event'],
    table: 'odd_names',
    filters,
    literal: true,
  });
  await preview.click('Show SQL');
  await expect(page.getByRole('region', { name: 'The SQL that ran' })).toContainText(/SELECT[^]*odd_names/);
  await preview.click('Hide SQL');

  await preview.click('Edit as SQL');
  const editor = page.getByRole('textbox', { name: /SQL/ });
  await expect(editor).toBeVisible();
  await expect(preview.note(/./)).toHaveCount(0); // The question's notice has gone, so this is the SQL's own answer.
  await preview.expectTotals(
    countBy(
      fullLink.filter((row) => row.clientid === 'noack-never'),
      (row) => row.event
    )
  );

  await editor.press('ControlOrMeta+a');
  await page.keyboard.insertText(
    "SELECT reason, count(*) AS n FROM emqx_full_link_events WHERE event LIKE '%.dropped' GROUP BY "
  );
  await page.keyboard.type('rea');
  await expect(page.getByRole('option', { name: /^reason_code/ })).toBeVisible();
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  await expect(editor).not.toBeFocused();
  await preview.expectTotals(countBy(drops, (row) => row.reason));

  await preview.click('Back to the question');
  await preview.radio('Series');
  await expect(preview.panel().locator('canvas')).toBeVisible();
  await preview.click('Edit as SQL');
  await expect(editor).toBeVisible();
  await expect(preview.note(/./)).toHaveCount(0);
  await expect(preview.panel().locator('canvas')).toBeVisible();

  await preview.click('Back to the question');
  await preview.radio('Rows');
  await preview.choose('Question', 'Raw SQL');
  await expect(preview.panel().getByRole('columnheader').first()).toHaveText('timestamp');
});
