import { expect, test } from './preview';

test.use({ viewport: { width: 1600, height: 1500 } });

test("the service report asks for a month in the viewer's zone, and holds it to the target", async ({
  page,
  preview,
}) => {
  const { database, to } = preview.demo.simulated;
  await preview.configure({ database });
  const { time } = await (await page.request.get('/dist/dashboards/service.json')).json();
  const request = page.waitForRequest((sent) => Boolean(sent.postData()?.includes('"allowance"')));
  await page.goto(`/d/emqx-audit-service?${new URLSearchParams({ ...time, timezone: 'Asia/Kolkata' })}`);
  const asked = (await request).postDataJSON();
  const inKolkata = (millis: number) => new Date(millis + 5.5 * 3_600_000).toISOString();
  expect([inKolkata(Number(asked.from)), inKolkata(Number(asked.to) + 1)]).toEqual([
    expect.stringMatching(/-01T00:00:00.000Z$/),
    expect.stringMatching(/-01T00:00:00.000Z$/),
  ]);
  expect(asked.queries[0].timezone).toBe('Asia/Kolkata');

  // Some devices died of the roll-out, over an hour before the week's end.
  await page.goto(`/d/emqx-audit-service?from=${to - 86_400_000}&to=${to}&var-uptime_target=99.99`);
  await expect(preview.panel('Downtime still allowed at 99.99%')).toContainText(/-\d/);
  const longest = preview.panel('Longest outages').getByRole('row').nth(1);
  await expect(longest).toContainText(/device-\d+.*hour/);
});
