import { expect, test } from './preview';
import { countBy, drops } from './recording';

test('a wrong password is refused, the right one works, and neither is shown again', async ({ page, preview }) => {
  await page.goto('/settings');
  const password = page.getByLabel(/^Password/);
  const save = async (typed: string) => {
    await preview.click('Reset');
    await password.fill(typed);
    await preview.click('Save & test');
    await expect(password).toBeDisabled();
    await expect(password).not.toHaveValue(typed);
  };

  await save('not-the-password');
  await expect(page.getByRole('alert', { name: 'It does not work' })).toContainText(/password/i);
  await expect(preview.note('Tables are listed here once Save & test passes')).toBeVisible();

  await save(preview.demo.password);
  await expect(page.getByRole('status', { name: 'It works' })).toContainText('emqx_full_link_events');
  await page.getByLabel(/^Default table/).click();
  await expect(preview.option('emqx_client_lifecycle_logs')).toContainText('lifecycle layout');
  await expect(preview.option('mqtt_audit_logs')).toContainText('audit layout');
});

test('a pasted connection string fills the fields in plain sight, and its password is kept secret', async ({
  page,
  preview,
}) => {
  await page.goto('/settings');
  const host = page.getByLabel(/^Host/);
  const address = await host.inputValue();
  const [name, port] = address.split(':');
  const save = async () => {
    await preview.click('Save & test');
    await expect(page.getByLabel(/^It (works|does not work)/)).toBeVisible();
    return preview.settings();
  };

  for (const pasted of [
    `"postgresql://other:a%2Fb%23c@${address}/factory?sslmode=verify-full"`,
    `host=${name} port=${port} dbname=factory user=other password=a/b#c sslmode=verify-full`,
  ]) {
    await page.getByLabel(/^User/).fill('audit');
    await preview.radio('Disable');
    await host.fill(pasted);
    await expect(host).toHaveValue(address);
    await expect(page.getByLabel(/^Password/)).toHaveValue('a/b#c');
    await expect(page.getByRole('radio', { name: 'Verify' })).toBeChecked();
    await expect(
      preview.note('filled in Host, Database (factory), User (other), TLS mode (verify-full), Password')
    ).toBeVisible();
    expect(await save()).toEqual({ host: address, database: 'factory', user: 'other', tlsMode: 'verify-full' });
    await expect(page.getByRole('alert', { name: 'It does not work' })).toContainText('refused TLS');
  }

  await host.fill('Host=db;Password=a/b#c');
  await expect(page.getByText(/^The host cannot be read/)).toBeVisible();
  expect((await save()).host).toBe(address);

  await host.clear();
  await host.pressSequentially(`audit:${preview.demo.password}@${address}/public?sslmode=disable`);
  await host.blur();
  await expect(host).toHaveValue(address);
  await save();
  await expect(page.getByRole('status', { name: 'It works' })).toBeVisible();

  await preview.configure({ host: `postgres://other:s3cret@${address}` });
  await page.reload();
  await expect(preview.note('User stays audit, though it said other. Its password is removed')).toBeVisible();
  expect((await save()).host).toBe(address);

  await preview.configure({ host: `${address}:public:audit:s3cret` });
  await page.reload();
  await expect(page.getByText(/^The host cannot be read/)).toBeVisible();
  expect((await save()).host).toBe('');

  await host.fill(`${name}:4002`);
  await expect(preview.note('Port 4002 is usually for MySQL')).toBeVisible();
  await host.fill(address);
  await save();
  await preview.click('Drop the cache');
  await expect(preview.note('The cache is empty.')).toBeVisible();
});

test('no pasted string leaves its password in jsonData or in a message, or leaves no host', async ({
  page,
  preview,
}) => {
  let seed = 24;
  const pick = (...choices: string[]) => choices[(seed = (seed * 48271) % 2147483647) % choices.length]!;
  const generated = Array.from({ length: 10 }, () => {
    const password = `${pick('', '12')}${pick('', '', '@', ':', '/', '?', ';', ' ', '=')}zqxj`;
    const user = pick('audit', '');
    return pick(
      `${pick('postgresql://', 'https://', '')}${user}:${password}@127.0.0.1:1/public`,
      `jdbc:postgresql://127.0.0.1:1/public${pick('?', ';')}user=${user}${pick('&', ';')}password=${password}`,
      ['host=127.0.0.1', 'port=1', `user=${user}`, `password=${password}`].join(pick(' ', ' ', ';')),
      ['127.0.0.1', '1', 'public', 'audit', password].join(pick(':', ',', '/'))
    );
  });
  await page.goto('/settings');
  for (const pasted of [
    '127.0.0.1:1:public:audit:zqxj',
    'host=127.0.0.1 port=1 user= password=zqxj',
    'jdbc:postgresql://127.0.0.1:1/public;user=audit;password=zqxj',
    ...generated,
  ]) {
    await page.getByLabel(/^Host/).fill(pasted);
    await expect(page.getByText(/^The (host (cannot|names)|connection string filled)/)).toBeVisible();
    const saving = page.waitForRequest((request) => request.method() === 'PUT');
    await preview.click('Save & test');
    const { jsonData } = (await saving).postDataJSON();
    expect(JSON.stringify(jsonData), pasted).not.toContain('zqxj');
    expect(jsonData.host, pasted).toMatch(/^127\.0\.0\.1:\d+$/);
    await expect(page.getByLabel(/^It (works|does not work)/)).toBeVisible();
    expect(await page.locator('body').innerText(), pasted).not.toContain('zqxj');
  }
});

test('every question is tested at a click, and the report names the database', async ({ page, preview }) => {
  await page.goto('/settings');
  await preview.click('Test every question');
  // The recording has no commands.
  await expect(
    preview.note(/questions were answered, and 0 failed\. These were not tested.*: commands\.$/)
  ).toBeVisible();
  await expect(page.getByRole('region', { name: 'Report' })).toContainText(/on (PostgreSQL|GreptimeDB) \d/);
});

test('a scope binds the answers and turns raw SQL off', async ({ page, preview }) => {
  await page.goto('/settings');
  await page.getByText('Allow raw SQL').click();
  await preview.click('Add filter');
  await preview.choose('Filter 1 op', '=~');
  await preview.enter('Filter 1 values', 'queue(');
  await preview.expectMarked(preview.box('Filter 1 values'), /queue\(/);
  await preview.box('Filter 1 values').press('Backspace');
  await preview.choose('Filter 1 op', 'prefix');
  await expect(preview.note('Raw SQL stays off')).toBeVisible();

  // One click saves, with the list still open and the text not yet entered.
  const save = page.getByRole('button', { name: 'Save & test' });
  await save.scrollIntoViewIfNeeded();
  await preview.box('Filter 1 values').fill('queuefull');
  await expect(preview.option('queuefull-sub')).toBeVisible();
  await expect(page.getByRole('alert')).toContainText('has no values');
  await save.click({ force: true, delay: 100 });
  await expect(page.getByRole('status', { name: 'It works' })).toBeVisible();

  await preview.explore({ queryType: 'drops', view: 'totals', groupBy: ['reason'] });
  await preview.expectTotals(
    countBy(
      drops.filter((row) => row.clientid?.startsWith('queuefull')),
      (row) => row.reason
    )
  );
  await preview.box('Question').fill('SQL');
  await expect(page.getByRole('option')).toHaveCount(0);
});
