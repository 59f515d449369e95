import { expect, test } from './preview';
import { countBy, drops } from './recording';

test('a long question shows how far it is, and then its answer', async ({ preview, page }) => {
  // The recording is read at once, so the first rounds are played here, in the back end's form.
  const rounds = [400, 700];
  let nextRound = () => {};
  let gate = Promise.resolve();
  await page.route('**/api/ds/query*', async (route) => {
    await gate;
    const readMs = rounds.shift();
    if (readMs === undefined) {
      return route.continue();
    }
    gate = new Promise((open) => (nextRound = open));
    const meta = { custom: { notices: [], progress: { step: 'a', readMs, totalMs: 1000 } } };
    const frames = [{ schema: { refId: 'A', meta, fields: [] }, data: { values: [] } }];
    return route.fulfill({ status: 400, json: { results: { A: { error: 'no answer', status: 504, frames } } } });
  });

  await preview.explore({ queryType: 'drops', view: 'totals', groupBy: ['reason'] });
  for (const percent of [40, 70]) {
    await expect(preview.note(`Still reading: ${percent}% so far.`)).toBeVisible();
    await expect(preview.panel().getByLabel('Panel loading bar')).toBeVisible();
    await expect(page.getByText('no answer')).toHaveCount(0);
    nextRound();
  }
  await preview.expectTotals(countBy(drops, ({ reason }) => reason));
  await expect(preview.note(/Still reading/)).toHaveCount(0);
});

test("in a panel of several queries, the answer takes the place of a later one's progress", async ({
  preview,
  page,
}) => {
  let finish = () => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));
  let rounds = 0;
  await page.route('**/api/ds/query*', async (route) => {
    if (route.request().postDataJSON().queries.length < 2) {
      return route.continue();
    }
    if (rounds++ > 0) {
      await finished;
      return route.continue();
    }
    const json = await (await route.fetch()).json();
    const progress = { step: 'a', readMs: 400, totalMs: 1000 };
    const meta = { type: 'timeseries-multi', custom: { notices: [], progress } };
    const frames = [{ schema: { refId: 'B', meta, fields: [] }, data: { values: [] } }];
    json.results.B = { error: 'no answer', status: 504, frames };
    return route.fulfill({ status: 400, json });
  });

  await page.goto('/d/emqx-audit-access');
  const progress = preview.panel('Denials over time').getByRole('img', { name: /Still reading: 40%/ });
  await expect(progress).toBeVisible();
  finish();
  await expect(page.getByLabel('Panel loading bar')).toHaveCount(0);
  await expect(progress).toHaveCount(0);
});
