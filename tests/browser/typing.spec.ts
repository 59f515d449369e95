import { expect, type Preview, test } from './preview';
import { countBy, fullLink } from './recording';

async function typeAndTab(preview: Preview, name: string, text: string) {
  await preview.box(name).fill(text);
  await preview.box(name).press('Tab');
}

test('typed text survives Tab, an exact match wins, and a chosen value is not added again', async ({
  page,
  preview,
}) => {
  const filters = [{ field: 'clientid', op: '=', values: ['acl-pub'] }];
  await preview.explore({ queryType: 'events', view: 'totals', groupBy: ['clientid'], filters });

  for (const key of ['Enter', 'Tab']) {
    await preview.box('Filter 1 values').fill('acl-pub');
    await expect(preview.option('acl-pub311')).toBeVisible();
    await page.keyboard.press(key);
    await preview.box('Group by').fill('clientid');
    await page.keyboard.press(key);
  }
  const sent = await preview.sentAfter(() => typeAndTab(preview, 'Question', 'deny'));
  expect(sent).toMatchObject({ queryType: 'denials', groupBy: ['clientid'], filters });
  const denied = fullLink.filter((row) => row.result === 'deny' && row.clientid === 'acl-pub');
  await preview.expectTotals(countBy(denied, (row) => row.clientid));

  for (const [name, text, expected] of [
    ['Measure', 'distinct', { measure: 'distinct' }], // distinctClients stands before it in the list.
    ['Field', 'topic.7', { field: 'topic.7' }],
    ['Filter 1 field', 'user', { filters: [{ field: 'user' }] }],
    ['Filter 1 op', 'starts', { filters: [{ op: 'starts' }] }],
    ['Table', 'odd_names', { table: 'odd_names' }],
  ] as const) {
    expect(await preview.sentAfter(() => typeAndTab(preview, name, text))).toMatchObject(expected);
  }
  await expect(page.getByRole('alert').filter({ hasText: /takes =, !=, prefix/ })).toBeVisible();

  await test.step('Tab takes the line that the arrows chose', async () => {
    await preview.box('Measure').fill('distinct');
    await page.keyboard.press('ArrowDown');
    expect(await preview.sentAfter(() => page.keyboard.press('Tab'))).toMatchObject({ measure: 'distinctClients' });
  });

  await test.step('a length of time may have a unit', async () => {
    await preview.click('Remove filter 1');
    await preview.enter('Question', 'ack');
    await preview.set('Ack window', '5m');
    await preview.set('Ack window', '2d');
    await preview.expectMarked(preview.input('Ack window'), /up to 1d/);
    await preview.set('Ack window', '60s');
    await expect(preview.panel().getByRole('gridcell').first()).toBeVisible();
    await expect(page.getByRole('alert')).toHaveCount(0);
  });
});

test('a scope is saved as it was typed', async ({ page, preview }) => {
  await page.goto('/settings');
  await preview.click('Add filter');
  await preview.box('Filter 1 field').focus();
  for (const text of ['username', 'prefix', 'backend']) {
    await page.keyboard.type(text);
    await page.keyboard.press('Tab');
  }
  await page.getByLabel(/^Default table/).fill('odd_names');
  await page.keyboard.press('Tab');
  const saving = page.waitForRequest((request) => request.method() === 'PUT');
  await preview.click('Save & test');
  expect((await saving).postDataJSON().jsonData).toMatchObject({
    table: 'odd_names',
    scope: [{ field: 'username', op: 'prefix', values: ['backend'] }],
  });
});
