import { readFileSync } from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import { expect, test } from './preview';
import { drops } from './recording';

/** The text of a zip's first file. */
function firstFile(zip: Buffer): string {
  return inflateRawSync(zip.subarray(30 + zip.readUInt16LE(26) + zip.readUInt16LE(28))).toString();
}

test('Export downloads every row behind a panel, whatever its view and limits', async ({ page, preview }) => {
  await preview.configure({ rowLimit: 3 });
  const filters = [{ field: 'reason', op: '=', values: ['queue_full'] }];
  await preview.explore({ queryType: 'drops', view: 'totals', groupBy: ['clientid'], limit: 1, filters });
  await preview.click('Export');
  const download = page.waitForEvent('download');
  await page.getByRole('menuitem', { name: /^NDJSON/ }).click();

  expect((await download).suggestedFilename()).toMatch(/^emqx-audit-.*\.zip$/);
  const lines = firstFile(readFileSync(await (await download).path()))
    .trim()
    .split('\n');
  const lost = drops.filter((row) => row.reason === 'queue_full');
  expect(lines.map((line) => JSON.parse(line).clientid).sort()).toEqual(lost.map((row) => row.clientid).sort());
});

test('a pasted column is answered id by id, and exported', async ({ page, preview }) => {
  // Together they are just under the megabyte that a query may have, and a form spells most of their bytes with three.
  const serials = Array.from({ length: 9997 }, (_, i) => `${'端'.repeat(30)}-${i}`);
  await preview.explore({
    queryType: 'clients',
    view: 'totals',
    groupBy: ['state'],
    includeUnseen: 'true',
    filters: [{ field: 'clientid', op: '=', values: [] }],
  });
  const paste = (text: string) =>
    preview.box('Filter 1 values').evaluate((input, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', pasted);
      input.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  await paste('hall 1, door 2');
  await preview.expectTotals({ neverSeen: '2' });
  await preview.click('Keep it exactly as it was');
  await preview.expectTotals({ neverSeen: '1' });

  await paste(` "normal-sub"\t\r\n\r\n\${__from};${serials[0]}\n${serials.join('\r\n')}`);
  await expect(page.getByText('10,000 values')).toBeVisible();
  await preview.expectTotals({ neverSeen: '9999', offline: '1' });
  await preview.click('Export');
  const download = page.waitForEvent('download');
  await page.getByRole('menuitem', { name: /^NDJSON/ }).click();
  const exported = firstFile(readFileSync(await (await download).path()))
    .trim()
    .split('\n');
  expect(exported.map((line) => JSON.parse(line).clientid).sort()).toEqual(
    ['hall 1, door 2', 'normal-sub', '${__from}', ...serials].sort()
  );

  await preview.input('Filter 1 values').press('Control+End');
  await page.keyboard.insertText('\none more');
  await preview.input('Filter 1 values').blur();
  await expect(page.getByRole('alert').filter({ hasText: 'the most is 10000' }).first()).toBeVisible();
});
