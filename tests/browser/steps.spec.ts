import { expect, test } from './preview';
import { countBy, fullLink } from './recording';

test('not, sameAs, having and show are built by clicking', async ({ preview }) => {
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
  await preview.choose('Keep if op', '>=');
  await preview.set('Keep if', '3');
  const byAddress = Object.entries(countBy(connects, ({ peername }) => peername?.replace(/:\d+$/, '')));
  await preview.expectTotals(Object.fromEntries(byAddress.filter(([, count]) => Number(count) >= 3)));

  await preview.radio('Rows');
  await preview.choose('Show too', 'keepalive');
  await preview.choose('Sort by', 'keepalive');
  await preview.set('Limit', '5');
  const longest = connects.map(({ keepalive = 0 }) => keepalive).sort((a, b) => b - a);
  await expect.poll(() => preview.rows([/keep.?alive/i])).toEqual(longest.slice(0, 5).map((n) => [String(n)]));
});
