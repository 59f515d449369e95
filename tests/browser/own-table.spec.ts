import AxeBuilder from '@axe-core/playwright';
import { expect, test } from './preview';
import { countBy, fullLink } from './recording';

const OWN_NAMES: Record<string, string> = { 'client.connected': 'online', 'client.disconnected': '<b>gone</b>' };

test('a table of its own design is mapped on the settings page, and answers', async ({ page, preview }) => {
  const database: string = await (await page.request.post('/api/demo/databases')).json();
  const rows = fullLink.filter(({ event }) => event in OWN_NAMES);
  const quoted = (text?: string) => (text === undefined ? 'NULL' : `'${text.replaceAll("'", "''")}'`);
  const shift = preview.demo.from - (fullLink[0]?.timestamp ?? 0) + 1000;
  const tuples = rows.map((row, i) => {
    const texts = [new Date(row.timestamp + shift).toISOString(), `device-${i % 7}`, OWN_NAMES[row.event], row.reason];
    return `(${texts.map(quoted).join(', ')}, ${i})`;
  });
  for (const definition of [
    'CREATE TABLE device_log (ts TIMESTAMP TIME INDEX, device STRING, "type" STRING, note STRING, id BIGINT)',
    `INSERT INTO device_log VALUES ${tuples.join(', ')}`,
  ]) {
    expect((await page.request.post('/api/demo/table', { data: { database, definition } })).ok()).toBe(true);
  }
  await preview.configure({ database });

  const table = page.getByRole('group', { name: 'Table device_log' });
  const line = (name: string) => table.getByRole('group', { name, exact: true });
  const saved = async () => (await preview.settings()).columns;
  await page.goto('/settings');
  await expect(table).toContainText('is not recognised');
  await preview.click('Propose a mapping');
  await expect(line('clientid')).toContainText('device');
  await expect(line('reason')).toContainText('note');
  await expect(line('id')).toContainText('None');
  await expect(line('"online"')).toContainText('client.connected');
  await expect(line('"<b>gone</b>"')).toContainText('Not known');

  // A proposal is not saved until it is accepted.
  await preview.click('Save & test');
  await expect(page.getByRole('alert', { name: 'It does not work' })).toContainText('Your own tables');
  expect(await saved()).toBeUndefined();

  await preview.choose('id', 'id');
  await expect(line('id').getByRole('alert')).toContainText('holds numbers');
  await expect(page.getByRole('button', { name: 'Use this mapping' })).toBeDisabled();
  await preview.box('id').press('Backspace');
  await preview.choose('"<b>gone</b>"', 'client.disconnected');
  await expect(line('"<b>gone</b>"')).toContainText(/Needed by panels of .*Connections \(\d+\).* and the alert/);
  await expect(table.getByRole('status').filter({ hasText: 'work on this table' })).toContainText(/^[1-9]\d* of \d+/);
  await table.locator('summary', { hasText: 'Delivery' }).click();
  await expect(table.getByText(/Not recorded: .* holds no .*dropped/).filter({ visible: true })).not.toHaveCount(0);
  const { violations } = await new AxeBuilder({ page })
    .include('[aria-label="Table device_log"]')
    .withTags(['wcag2a', 'wcag21a'])
    .analyze();
  expect(violations.map(({ id }) => id)).toEqual([]);

  await preview.click('Use this mapping');
  await preview.click('Save & test');
  await expect(page.getByRole('status', { name: 'It works' })).toContainText('device_log: mapped layout');
  const events = Object.fromEntries(Object.entries(OWN_NAMES).map(([usual, own]) => [own, usual]));
  expect(await saved()).toEqual({
    device_log: { time: 'ts', event: 'type', clientid: 'device', reason: 'note', id: '', events },
  });

  await preview.explore({ queryType: 'disconnects', view: 'totals', groupBy: ['reason'] });
  const disconnects = rows.filter(({ event }) => event === 'client.disconnected');
  await preview.expectTotals(countBy(disconnects, (row) => row.reason));
});
