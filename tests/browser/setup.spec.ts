import { readFileSync } from 'node:fs';
import { UID } from '../preview/grafana/uid';
import { expect, test } from './preview';
import { drops } from './recording';

test('the set-up page alone leads from an empty database to a filled overview', async ({ page, preview, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const step = (name: string) => page.getByRole('group', { name });
  const copy = async (title: string, label: string) => {
    await step(title)
      .getByRole('button', { name: `Copy ${label}`, exact: true })
      .click();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  const outside = async (route: string, data?: object) => {
    const response = await page.request.post(`/api/demo/${route}`, { data });
    expect(response.ok(), await response.text()).toBe(true);
    return response;
  };
  const check = (name: string) => page.getByRole('listitem', { name, exact: true });

  await page.goto('/settings');
  await expect(page.getByRole('button', { name: 'Show the steps' })).toBeVisible();
  await page.getByLabel(/^Database/).fill(await (await outside('databases')).json());
  await preview.click('Save & test');
  await expect(page.getByRole('alert', { name: 'It does not work' })).toContainText('no audit table');
  await expect(check('Table: waiting')).toBeVisible();

  await page.getByLabel(/^Retention/).fill('a month');
  await expect(page.getByText('The retention is "a month"')).toBeVisible();
  await page.getByLabel(/^Retention/).fill('30');
  await page.getByLabel(/^Topics/).fill('#, $app/#');
  await expect(step('Create the rule')).toContainText('"#", "$app/#"');

  const database = await copy('Create the connector', 'Database Name');
  const definition = await copy('Create the table', 'Table definition');
  expect(definition).toContain("'ttl'='30d'");
  await outside('table', { database, definition });
  await expect(check('Table: done')).toContainText('emqx_full_link_events');
  await expect(check('Append mode: done')).toBeVisible();
  await expect(check('First row: waiting')).toBeVisible();
  await expect(preview.note('no audit table yet')).toBeHidden();

  const timeColumn = await copy('Create the connector', 'Custom Timestamp Column Name');
  await expect(check('Companion table: optional')).toBeVisible();
  await outside('broker', {
    database,
    timeColumn,
    rule: await copy('Create the rule', 'SQL Editor'),
    writeSyntax: await copy('Add the action', 'Write Syntax'),
  });

  // The steps are asked for again, and those that the database shows to be done are folded.
  await page.getByLabel(/^Topics/).fill('');
  await page.getByLabel(/^Retention/).fill('');
  await expect(step('Create the rule').getByRole('region')).toBeHidden();
  await step('Create the rule').getByRole('button', { name: 'Show' }).click();
  await expect(step('Create the rule').getByRole('region')).toContainText('"$events/auth/#"');

  await outside('table', { database, definition: await copy('Create the companion table', 'Table definition') });
  await outside('broker', {
    database,
    timeColumn,
    rule: await copy("Create the companion's rule", 'SQL Editor'),
    writeSyntax: await copy("Add the companion's action", 'Write Syntax'),
  });
  for (const title of ['First row', 'Events', 'Rows a day', 'Companion table']) {
    await expect(check(`${title}: done`)).toBeVisible();
  }

  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Download the alert rules' }).click();
  const rules = readFileSync(await (await download).path(), 'utf8');
  const named = (pattern: RegExp) => new Set([...rules.matchAll(pattern)].map(([, uid]) => uid));
  expect(named(/datasourceUid: "?([\w-]+)/g)).toEqual(new Set([UID, '__expr__']));
  expect(named(/var-datasource=([\w-]+)/g)).toEqual(new Set([UID]));

  await page.goto('/d/emqx-audit-overview');
  const lost = drops.filter((row) => !['no_subscribers', 'no_local', 'packet_identifier_inuse'].includes(row.reason!));
  await expect(preview.panel('Lost').getByText(String(lost.length), { exact: true })).toBeVisible();
  await expect(preview.panel('Findings')).toContainText('queuefull-sub');
  await expect(page.getByTestId('data-testid Panel status error')).toHaveCount(0);
  await expect(page.getByText(/^Not recorded$/)).toHaveCount(0);
});

test('the steps follow every choice, which outlast hiding them', async ({ page, preview }) => {
  const entry = (name: string) => page.getByRole('region', { name, exact: true }).first();
  await preview.configure({ table: 'my_events', rowLimit: 'many' });
  await page.goto('/settings');
  await page.getByLabel(/^Database/).fill('plant');
  await preview.click('Show the steps');
  await page.getByLabel(/^Topics/).fill('factory/*');
  await expect(page.getByText('no wildcard in MQTT')).toBeVisible();
  await expect(entry('SQL Editor')).toBeHidden();
  await page.getByLabel(/^Topics/).fill('factory/#');
  await page.getByLabel(/^Retention/).fill('30');
  await page.getByText('Keep payloads').click();

  await preview.click('Hide the steps');
  await preview.click('Show the steps');
  await expect(page.getByLabel(/^Topics/)).toHaveValue('factory/#');
  await expect(entry('Table definition')).toContainText(/my_events \([^]*'ttl'='30d'/);
  await expect(entry('Database Name')).toHaveText('plant');
  await expect(entry('SQL Editor')).toContainText(/256 AS payload_limit[^]*"factory\/#"/);
});
