import { existsSync } from 'node:fs';
import path from 'node:path';

const root = path.dirname(import.meta.dirname);

const chromium = [
  process.env.CHROMIUM_BIN,
  '/usr/bin/chromium',
  '/usr/bin/chromium-browser',
  '/usr/bin/google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
].find((file) => file && existsSync(file));

export default {
  testDir: path.join(root, 'tests/browser'),
  outputDir: path.join(root, '.cache/browser-tests'),
  // The preview has one data source, whose settings some tests change.
  workers: 1,
  forbidOnly: true,
  reporter: 'list',
  timeout: 300_000,
  expect: { timeout: 30_000 },
  // PREVIEW_URL names a preview that is running already. Otherwise it is set from the line that this one prints.
  webServer: process.env.PREVIEW_URL
    ? undefined
    : {
        command: 'node tests/preview/serve.mjs -port 0',
        cwd: root,
        wait: { stdout: /is at (?<preview_url>http:\S+)/ },
        timeout: 600_000,
        gracefulShutdown: { signal: 'SIGINT', timeout: 15_000 },
      },
  use: {
    baseURL: process.env.PREVIEW_URL,
    viewport: { width: 1400, height: 1200 },
    actionTimeout: 30_000,
    // The browser then keeps the page's compiled script from test to test.
    reuseContext: true,
    screenshot: 'only-on-failure',
    // Without a browser of the system's, this is the one from `npx playwright install chromium`.
    launchOptions: { executablePath: chromium, args: ['--disable-gpu'] },
  },
};
