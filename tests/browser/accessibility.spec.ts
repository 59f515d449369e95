import AxeBuilder from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { expect, test } from './preview';
import { countBy, drops } from './recording';

async function expectAccessible(page: Page, region: string) {
  await expect(page.getByRole('region', { name: region }).getByRole('combobox').first()).toBeVisible();
  const { violations, passes } = await new AxeBuilder({ page })
    .include(`section[aria-label="${region}"]`)
    .withTags(['wcag2a', 'wcag21a'])
    .analyze();
  expect(violations.map(({ id, nodes }) => [id, nodes.map((node) => node.html)])).toEqual([]);
  expect(passes.map(({ id }) => id)).toContain('label');
}

test('every control has a label', async ({ page, preview }) => {
  await page.goto('/panel');
  await preview.click('Add filter');
  await preview.enter('Filter 1 values', 'slow-sub');
  await expectAccessible(page, 'Query');
  for (const name of ['Variable', 'Annotation']) {
    await page.getByRole('tab', { name }).click();
    await expectAccessible(page, name);
  }

  await preview.configure({
    tlsMode: '',
    enableSecureSocksProxy: true,
    scope: [{ field: 'username', values: ['device'] }],
  });
  await page.goto('/settings');
  await expect(preview.box('Filter 1 field')).toBeVisible();
  await preview.click('Show the steps');
  await expect(page.getByRole('button', { name: 'Copy Write Syntax' }).last()).toBeVisible();
  await expectAccessible(page, 'Settings');
});

test('a query is built by keyboard alone', async ({ page, preview }) => {
  await preview.explore();
  const { keyboard } = page;
  const tabTo = async (control: ReturnType<typeof preview.box>) => {
    for (
      let presses = 0;
      presses < 40 && !(await control.evaluate((node) => node === document.activeElement));
      presses++
    ) {
      await keyboard.press('Tab');
    }
    await expect(control).toBeFocused();
  };
  const type = async (name: string, text: string, option = text) => {
    await tabTo(preview.box(name));

    await keyboard.type(text);
    await expect(preview.option(option).first()).toBeVisible();
    await keyboard.press('Enter');
  };

  await type('Question', 'Dropped', 'Dropped messages');
  await tabTo(page.getByRole('radio', { name: 'Logs' }));
  await keyboard.press('ArrowLeft');
  await keyboard.press('ArrowLeft');
  await tabTo(page.getByRole('button', { name: 'Add filter' }));
  await keyboard.press('Enter');
  await type('Filter 1 field', 'reason');
  await type('Filter 1 values', 'queue_full');
  await type('Group by', 'subs', 'subscriber');
  await preview.expectTotals(
    countBy(
      drops.filter((row) => row.reason === 'queue_full'),
      (row) => row.clientid
    )
  );

  await tabTo(page.getByRole('button', { name: 'Show SQL' }));
  await keyboard.press('Space');
  await expect(page.getByRole('region', { name: 'The SQL that ran' })).toBeVisible();
});
