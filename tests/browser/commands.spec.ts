import { expect, test } from './preview';

// Panels ask only once they are in view.
test.use({ viewport: { width: 1600, height: 1800 } });

test('a command that was acked and never answered leads to its trace', async ({ page, preview }) => {
  await preview.configure({ database: preview.demo.simulated.database });
  const { to } = preview.demo.simulated;
  await page.goto(`/d/emqx-audit-commands?from=${to - 7_200_000}&to=${to}`);
  // The simulated back end sends one a minute, and the bad firmware never replies.
  await expect(preview.panel('Sent')).toContainText('120');
  await expect(preview.panel('In common: Devices that did not reply').getByRole('link').first()).toHaveText('2.4.0');

  const failed = preview.panel('Failed commands').getByRole('row').filter({ hasText: 'unanswered' }).first();
  await expect(failed).toContainText('It was acknowledged by device-');
  const device = await failed
    .getByRole('link', { name: /^device-/ })
    .first()
    .textContent();
  await failed.getByRole('link', { name: /^[0-9A-F]{32}$/ }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('EMQX Audit: Message trace');
  await expect.poll(() => preview.rows([/^subscriber/i, /^outcome/i], 'Outcomes')).toEqual([[device, 'acked']]);
});

test('the editor asks for both topics, beside their boxes', async ({ preview }) => {
  await preview.explore({ queryType: 'commands', requestTopic: 'cmd/+/req' });
  await preview.expectMarked(preview.input('Replies on'), /such as cmd\/\+\/res/);
});
