import { expect, test } from './preview';
import { type BrokerRow, countBy, fullLink } from './recording';

const addressOf = ({ peername }: BrokerRow) => peername?.replace(/:\d+$/, '');

test('not, sameAs, having and show are built by clicking', async ({ page, preview }) => {
  const connects = fullLink.filter(
    ({ event, clientid, username }) => event === 'client.connected' && clientid !== username
  );
  const filters = [
    { field: 'event', op: '=', values: ['client.connected'] },
    { field: 'username', op: '=', values: [] },
  ];
  const table = 'emqx_full_link_events';
  await preview.explore({ queryType: 'events', view: 'totals', groupBy: ['ip'], table, filters });

  await preview.choose('Filter 2 op', 'not sameAs');
  await preview.choose('Filter 2 values', 'clientid');
  await preview.set('Keep if', '2');
  const byAddress = Object.entries(countBy(connects, addressOf));
  await preview.expectTotals(Object.fromEntries(byAddress.filter(([, count]) => Number(count) > 2)));

  await preview.radio('Rows');
  // The table draws only the cells that are in sight, so these are read from the answer.
  const answered = page.waitForResponse((response) => response.request().postDataJSON()?.queries?.[0].show);
  await preview.choose('Show too', 'client.ip');
  const { schema, data } = (await (await answered).json()).results.A.frames[0];
  const shown: string[] = data.values[schema.fields.findIndex(({ name }: { name: string }) => name === 'client.ip')];
  expect(shown.sort()).toEqual(connects.map(addressOf).sort());
});

test('a further number is picked from another question', async ({ page, preview }) => {
  const table = 'emqx_full_link_events';
  const filters = [{ field: 'clientid', op: '=', values: ['queuefull-sub'] }];
  await preview.explore({ queryType: 'drops', view: 'totals', groupBy: ['clientid'], table, filters });
  await preview.choose('More numbers', 'events.count');

  const own = fullLink.filter(({ clientid }) => clientid === 'queuefull-sub');
  const drops = own.filter(({ event }) => event === 'delivery.dropped');
  await expect(preview.panel().getByRole('gridcell')).toHaveText(['queuefull-sub', `${drops.length}`, `${own.length}`]);

  await test.step('and a list at the end of a line stays in the window', async () => {
    await page.setViewportSize({ width: 1000, height: 1200 });
    expect((await preview.box('Only').boundingBox())?.x).toBeGreaterThan(800);
    await preview.box('Only').click();
    await expect(page.getByRole('listbox')).toBeInViewport({ ratio: 0.99 });
  });
});
