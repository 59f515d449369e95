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

test('a pasted URL works as the host, and its password goes among the secrets', async ({ page, preview }) => {
  await page.goto('/settings');
  const host = page.getByLabel(/^Host/);
  const address = await host.inputValue();
  await preview.click('Reset');
  await page.getByLabel(/^User/).clear();
  await page.getByLabel(/^Database/).clear();
  await host.fill(` postgresql://audit:${preview.demo.password}@${address}/public `);
  await preview.click('Save & test');
  await expect(page.getByRole('status', { name: 'It works' })).toBeVisible();
  await expect(host).toHaveValue(`postgresql://audit@${address}/public`);

  await preview.click('Drop the cache');
  await expect(preview.note('The cache is empty.')).toBeVisible();
});

test('a scope binds the answers and turns raw SQL off', async ({ page, preview }) => {
  await page.goto('/settings');
  await page.getByText('Allow raw SQL').click();
  await preview.click('Add filter');
  await preview.choose('Filter 1 op', 'prefix');
  await preview.enter('Filter 1 values', 'queuefull');
  await expect(preview.note('Raw SQL stays off')).toBeVisible();
  await preview.click('Save & test');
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
