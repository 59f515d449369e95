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

test('the overview and the editor, on the recording', async ({ page, preview }) => {
  const top = page.getByRole('navigation').first();
  await page.goto('/');
  await save(page, 'overview', top, preview.panel('Drops'));

  const filters = [{ field: 'class', op: '=', values: ['loss'] }];
  await page.setViewportSize({ width: 1280, height: 760 });
  await preview.explore({ queryType: 'drops', view: 'totals', groupBy: ['subscriber', 'reason'], filters });
  await expect(preview.panel()).toContainText('queuefull-sub');
  await save(page, 'query-editor', top, preview.panel());
});

test('from the alert on lost messages to its cause, on the recording', async ({ page, preview }) => {
  const title = page.getByRole('heading', { level: 1 });
  await page.goto('/d/emqx-audit-client?var-client=queuefull-sub');
  await expect(preview.panel('Findings')).toContainText('18 messages');
  await save(page, 'client', title, preview.panel('Sessions'));

  const lost = page.getByRole('row').filter({ hasText: 'queue_full' });
  await lost
    .getByRole('link', { name: /^[0-9A-F]{32}$/ })
    .first()
    .click();
  await expect(preview.panel('Outcomes')).toContainText('dropped');
  await save(page, 'trace', title, preview.panel('Outcomes'));
});

test('from an unusual count to the firmware, on the simulated week', async ({ page, preview }) => {
  const title = page.getByRole('heading', { level: 1 });
  await page.goto('/');
  await preview.click('Show a simulated week');
  await expect(page.getByText('Simulated data')).toBeVisible();
  await page.goto('/d/emqx-audit-incident');
  await expect(preview.panel('Broken off vs usual')).toContainText('Unusually many');
  await save(page, 'incident', title, preview.panel('Broken connections'));

  const common = preview.panel('In common: Broken connections');
  await expect(common.getByRole('link').first()).toHaveText('2.4.0');
  await save(page, 'incident-in-common', common, common);

  await page.goto('/d/emqx-audit-traffic');
  await expect(preview.panel('By topic shape')).toContainText('fleet/{clientid}/telemetry');
  await save(page, 'traffic', title, preview.panel('By topic shape'));
});
