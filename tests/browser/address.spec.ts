import { UID } from '../preview/grafana/uid';
import { expect, test } from './preview';
import { countBy, drops } from './recording';

for (const path of ['/explore', '/panel']) {
  test(`${path} keeps its query through a reload and Back`, async ({ page, preview }) => {
    await page.goto(path);
    await preview.choose('Question', 'Dropped messages');
    await preview.radio('Totals');
    await preview.enter('Group by', 'reason');
    await preview.choose('Table', 'odd_names');
    await preview.click('Add filter');
    await preview.enter('Filter 1 values', 'a,b');
    const filtered = countBy(
      drops.filter((row) => row.clientid === 'slow-sub'),
      (row) => row.reason
    );

    await Promise.all([page.waitForEvent('load'), preview.click('Theme')]);
    await preview.expectTotals(filtered);
    await page.goBack();
    await preview.expectTotals(countBy(drops, (row) => row.reason));
    await page.goForward();
    await preview.expectTotals(filtered);
  });
}

test("a dashboard's links carry its data source, and the table and filters of its address", async ({ page }) => {
  await page.goto('/d/emqx-audit-trace?var-table=odd_names&var-filters=qos|%3D|1');
  const link = page.getByRole('link', { name: 'Delivery', exact: true });
  await expect(link).toHaveAttribute('href', /^(?=.*var-table=odd_names)(?=.*var-filters=qos)/);
  await expect(link).toHaveAttribute('href', new RegExp(`var-datasource=${UID}(&|$)`));
});
