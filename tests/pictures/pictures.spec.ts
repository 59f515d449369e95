// Remakes the manual's pictures from the preview. It fails if the story that they tell is no longer true.
import path from 'node:path';
import type { Locator, Page } from '@playwright/test';
import { expect, test } from '../browser/preview';

/** Saves the page's width, from the top of one part to the bottom of another. */
async function save(page: Page, name: string, first: Locator, last: Locator) {
  await expect(last).toBeVisible();
  await page.waitForLoadState('networkidle');
  await expect(page.getByText(/^Loading/)).toHaveCount(0);
  await expect(page.getByLabel('Panel loading bar')).toHaveCount(0);
  await page.mouse.move(0, 0);
  const [top, bottom] = [(await first.boundingBox())!, (await last.boundingBox())!];
  const y = top.y - 4;
  await page.screenshot({
    path: path.join(__dirname, `../../docs/img/${name}.png`),
    clip: { x: 0, y, width: page.viewportSize()!.width, height: bottom.y + bottom.height + 4 - y },
    animations: 'disabled',
  });
}

const filters = [{ field: 'class', op: '=', values: ['loss'] }];

test('the editor, on the recording', async ({ page, preview }) => {
  const top = page.getByRole('navigation').first();
  await page.setViewportSize({ width: 1280, height: 760 });
  await preview.explore({ queryType: 'drops', view: 'totals', groupBy: ['clientid', 'reason'], filters });
  await expect(preview.panel()).toContainText('queuefull-sub');
  await save(page, 'query-editor', top, preview.panel());
  await preview.click('Export');
  await save(page, 'export', page.locator('nav').first(), page.getByRole('menu')); // The menu hides the rest from roles.

  const flapping = [{ field: 'finding', op: '=', values: ['flapping'] }];
  await preview.explore({ queryType: 'diagnose', view: 'totals', groupBy: ['clientid'], filters: flapping });
  await expect(preview.panel()).toContainText('flap-dev');
  await save(page, 'alert-query', top, preview.panel());
});

test('the settings page', async ({ page, preview }) => {
  await page.goto('/settings');
  await preview.click('Save & test');
  const verdict = page.getByRole('status', { name: 'It works' });
  await verdict.scrollIntoViewIfNeeded();
  await save(page, 'save-and-test', verdict, verdict);

  await preview.click('Show the steps');
  const heading = page.getByRole('heading', { name: 'Set-up' });
  await heading.evaluate((element) => element.scrollIntoView({ block: 'center' }));
  await save(page, 'setup', heading, page.getByRole('group', { name: 'Create the rule' }));
});

test('a lost message and a denial, on the recording', async ({ page, preview }) => {
  const title = page.getByRole('heading', { level: 1 });
  await page.goto('/d/emqx-audit-client?var-client=queuefull-sub');
  await expect(preview.panel('Findings')).toContainText('18 messages');
  await save(page, 'client', title, preview.panel('Sessions'));

  await preview.panel('Missed reports').scrollIntoViewIfNeeded();
  await page.mouse.wheel(0, 600);
  const lost = page.getByRole('row').filter({ hasText: 'queue_full' });
  await lost
    .getByRole('link', { name: /^[0-9A-F]{32}$/ })
    .first()
    .click();
  await expect(preview.panel('Outcomes')).toContainText('dropped');
  await title.scrollIntoViewIfNeeded();
  await save(page, 'trace', title, preview.panel('Outcomes'));

  await page.goto('/d/emqx-audit-access');
  await expect(preview.panel('Denials by client')).toContainText('acl-pub');
  await save(page, 'access', title, preview.panel('Denials by client'));
});

test('the bad firmware, on the simulated week', async ({ page, preview }) => {
  const title = page.getByRole('heading', { level: 1 });
  await page.goto('/');
  await preview.click('Show a simulated week');
  await expect(page.getByText('Simulated data')).toBeVisible();
  await page.goto('/');
  await expect(preview.panel('Findings')).toContainText('Keepalive timeouts');
  await save(page, 'overview', page.getByRole('navigation').first(), preview.panel('Drops'));

  await page.goto('/d/emqx-audit-incident');
  await expect(preview.panel('Broken off vs usual')).toContainText('Unusually many');
  await save(page, 'incident', title, preview.panel('Broken connections'));

  const common = preview.panel('In common: Broken connections');
  await expect(common.getByRole('link').first()).toHaveText('2.4.0');
  await save(page, 'incident-in-common', common, common);

  await page.goto('/d/emqx-audit-commands');
  await expect(preview.panel('In common: Devices that did not reply')).toContainText('2.4.0');
  await save(page, 'commands', title, preview.panel('Worst targets'));

  await page.goto('/d/emqx-audit-traffic');
  await expect(preview.panel('By topic shape')).toContainText('fleet/{clientid}/telemetry');
  await save(page, 'traffic', title, preview.panel('By topic shape'));

  const { to } = preview.demo.simulated;
  await page.goto(`/d/emqx-audit-service?from=${to - 86_400_000}&to=${to}`);
  await expect(preview.panel('Downtime by cause')).toContainText('keepalive_timeout');
  await save(page, 'service', title, preview.panel('Downtime by cause'));
});
