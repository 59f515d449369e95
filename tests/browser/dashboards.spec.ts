import { UID } from '../preview/grafana/uid';
import { expect, test } from './preview';
import { about } from './recording';

// Panels ask only once they are in view.
test.use({ viewport: { width: 1600, height: 2600 } });

test("the overview leads to a client, and the client to a message's trace", async ({ page, preview }) => {
  await preview.configure({ table: 'odd_names' });
  const client = preview.demo.oddNames['queuefull-sub']!;
  await page.goto('/');
  await page.getByRole('link', { name: client, exact: true }).first().click();

  await expect(page.getByRole('heading', { level: 1 })).toHaveText('EMQX Audit: Client');
  await expect(page.getByRole('textbox', { name: 'Client id' })).toHaveValue(client);
  await expect(preview.logLines('Log')).toHaveCount(about('queuefull-sub').length);
  expect(new URL(page.url()).searchParams.get('var-datasource')).toBe(UID);
  const range = new URL(page.url()).searchParams.get('from');
  const message = page.getByRole('link', { name: /^[0-9A-F]{32}$/ }).first();
  const id = await message.textContent();
  await message.click();

  await expect(page.getByRole('heading', { level: 1 })).toHaveText('EMQX Audit: Message trace');
  expect(new Date(new URL(page.url()).searchParams.get('from') ?? '')).toEqual(new Date(range ?? 0));
  // An id's second half is not moved in time with the recording.
  const rows = about('queuefull-sub').filter((row) => row.id?.slice(16) === id?.slice(16));
  const outcome = rows.some((row) => row.event === 'message.acked') ? 'acked' : 'dropped';
  await expect.poll(() => preview.rows([/^subscriber/i, /^outcome/i], 'Outcomes')).toEqual([[client, outcome]]);
  await expect(preview.panel('Journey')).toContainText(client);
});

test('a number opens as the same number, under the same ad hoc filter', async ({ page, preview }) => {
  await preview.configure({ table: 'odd_names' });
  const client = preview.demo.oddNames['queuefull-sub']!;
  const lost = String(about('queuefull-sub').filter((row) => row.reason === 'queue_full').length);
  await page.goto(`/d/emqx-audit-overview?${new URLSearchParams({ 'var-filters': `clientid|=|${client}` })}`);
  await preview.panel('Lost').getByText(lost, { exact: true }).click();

  await expect(page.getByRole('heading', { level: 1 })).toHaveText('EMQX Audit: Delivery');
  await expect(preview.panel('Lost').getByText(lost, { exact: true })).toBeVisible();
});

test('on the simulated week, the overview leads to the bad firmware, and a click narrows to it', async ({
  page,
  preview,
}) => {
  await page.goto('/');
  await preview.click('Show a simulated week');
  await expect(page.getByText('Simulated data')).toBeVisible();
  await page.goto('/');
  await preview.panel('Broken off vs usual').getByText('Unusually many').click();

  await expect(page.getByRole('heading', { level: 1 })).toHaveText('EMQX Audit: Incident');
  const common = preview.panel('In common: Broken connections');
  await expect(common.getByRole('link').first()).toHaveText('2.4.0');
  await common.getByRole('link').first().click();
  await expect(page.getByRole('textbox', { name: 'Value' })).toHaveValue('2.4.0');
  expect(new URL(page.url()).searchParams.get('var-trait')).toBe('client.attr.fw');
  await expect(common).not.toContainText(/client.attr.fw|Loading/);
  await expect(page.getByTestId('data-testid Panel status error')).toHaveCount(0);
});
