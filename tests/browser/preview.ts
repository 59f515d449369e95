import { expect, type Locator, type Page, test as base } from '@playwright/test';
import type { Demo } from '../preview/grafana/plugin';
import { SETTINGS_URL } from '../preview/grafana/uid';

// The browser logs these itself: a refusal that the page then shows, or an icon that only a Grafana server has.
const NOT_OURS = /^Failed to load resource.* http:\S+\/(api|public\/build\/img\/icons)\//;

/** The preview, in the words of someone who uses it. */
export class Preview {
  constructor(
    readonly page: Page,
    readonly demo: Demo
  ) {}

  async explore(query?: object) {
    const left = JSON.stringify({ queries: query && [{ refId: 'A', ...query }] });
    await this.page.goto(`/explore?left=${encodeURIComponent(left)}`);
    await expect(this.box('Question')).toBeVisible();
  }

  async settings(): Promise<Record<string, unknown>> {
    return (await (await this.page.request.get(SETTINGS_URL)).json()).jsonData;
  }

  async configure(changes: object) {
    await this.page.request.put(SETTINGS_URL, { data: { jsonData: { ...(await this.settings()), ...changes } } });
  }

  box(name: string): Locator {
    return this.page.getByRole('combobox', { name, exact: true });
  }

  /** Options are found by their first line, since a description follows it. */
  option(label: string): Locator {
    return this.page.getByRole('option').filter({ has: this.page.getByText(label, { exact: true }) });
  }

  async choose(name: string, label: string) {
    await this.box(name).click();
    await this.box(name).fill(label);
    await this.option(label).first().click();
  }

  /** Picks what the table itself offers for the first letters of a value. */
  async pick(name: string, value: string) {
    await this.box(name).click();
    await this.box(name).fill(value.slice(0, -1));
    await this.option(value).first().click();
  }

  async enter(name: string, text: string) {
    await this.box(name).fill(text);
    await this.box(name).press('Enter');
  }

  /** Types into a text box, such as an option's. */
  async set(name: string, text: string) {
    await this.input(name).fill(text);
    await this.input(name).press('Enter');
  }

  input(name: string): Locator {
    return this.page.getByRole('textbox', { name, exact: true });
  }

  tab(name: string) {
    return this.page.getByRole('tab', { name }).click();
  }

  /** Waits until the reason stands just under the control. */
  async expectMarked(control: Locator, reason: RegExp) {
    const problem = this.page.getByRole('alert').filter({ hasText: reason });
    const drop = async () =>
      ((await problem.first().boundingBox())?.y ?? NaN) - ((await control.boundingBox())?.y ?? NaN);
    await expect.poll(async () => Math.ceil((await drop()) / 60), `${reason} under ${control}`).toBe(1);
  }

  /** The next query that the page sends for its panel. */
  async sentAfter(action: () => Promise<unknown>): Promise<object> {
    const [request] = await Promise.all([
      this.page.waitForRequest(
        (sent) => sent.postDataJSON()?.queries?.[0].refId === 'A' && !sent.url().includes('emqx-audit-')
      ),
      action(),
    ]);
    return request.postDataJSON().queries[0];
  }

  click(name: string) {
    return this.page.getByRole('button', { name, exact: true }).click();
  }

  radio(name: string) {
    return this.page.getByRole('radio', { name, exact: true }).click();
  }

  note(text: string | RegExp): Locator {
    return this.page.getByRole('note').filter({ hasText: text });
  }

  panel(title = 'Answer'): Locator {
    return this.page.getByTestId(`data-testid Panel header ${title}`);
  }

  /** The cells of a panel's table, by the named columns. */
  rows(columns: RegExp[], title?: string): Promise<string[][]> {
    return this.panel(title).evaluate((panel, wanted) => {
      const texts = (parent: Element, role: string) =>
        [...parent.querySelectorAll(`[role=${role}]`)].map((cell) => cell.textContent ?? '');
      const headers = texts(panel, 'columnheader');
      const rows = [...panel.querySelectorAll('[role=row]')]
        .map((row) => texts(row, 'gridcell'))
        .filter((cells) => cells.length);
      return rows.map((cells) => wanted.map((name) => cells[headers.findIndex((header) => name.test(header))] ?? ''));
    }, columns);
  }

  /** Waits until the answer is a table of these groups and numbers, and no others. */
  async expectTotals(expected: Record<string, string>) {
    const shown = async () => {
      const cells = await this.panel().getByRole('gridcell').allTextContents();
      return Object.fromEntries(cells.flatMap((text, i) => (i % 2 === 0 ? [[text, cells[i + 1]]] : [])));
    };
    expect(Object.keys(expected).length).toBeGreaterThan(0);
    await expect.poll(shown).toEqual(expected);
  }

  logLines(title?: string): Locator {
    return this.panel(title).getByRole('list', { name: 'Log lines' }).locator('> li > button');
  }
}

/** Each test starts from the demo's settings, and fails on any error in the console, any dialog or any outside request. */
export const test = base.extend<{ preview: Preview }>({
  preview: [
    async ({ page, baseURL }, run) => {
      const faults: string[] = [];
      page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
      page.on('dialog', (dialog) => faults.push(`A script opened a dialog: ${dialog.message()}`));
      page.on('console', (message) => {
        const text = `${message.text()} ${message.location().url}`;
        if (message.type() === 'error' && !NOT_OURS.test(text)) {
          faults.push(text);
        }
      });
      page.on('request', (request) => {
        if (request.url().startsWith('http') && !request.url().startsWith(`${baseURL}/`)) {
          faults.push(`The page asked for ${request.url()}`);
        }
      });
      await page.request.delete(SETTINGS_URL);
      await run(new Preview(page, await (await page.request.get('/api/demo')).json()));
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
});

export { expect };
