// Bundles the preview's page and serves it with pkg/dev/preview, to which any arguments are passed.
// GRAFANA_VERSION runs the same dist/module.js on another release of the @grafana packages.
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { build, stop } from 'esbuild';

const here = import.meta.dirname;
const root = path.resolve(here, '../..');
const { dependencies, devDependencies } = JSON.parse(readFileSync(path.join(root, 'package.json'), 'utf8'));
const version = process.env.GRAFANA_VERSION || dependencies['@grafana/ui'];

function installPackages() {
  const folder = path.join(root, '.cache', `grafana-${version}`);
  if (!existsSync(path.join(folder, 'node_modules', '.package-lock.json'))) {
    const [major, minor] = version.split('.').map(Number);
    const react = major > 13 || (major === 13 && minor >= 2) ? '19' : dependencies.react;
    const wanted = [
      ...['react-router-dom', '@grafana/scenes'].map((name) => `${name}@${devDependencies[name]}`),
      ...['react', 'react-dom'].map((name) => `${name}@${react}`),
      ...['data', 'ui', 'runtime', 'schema', 'i18n', 'e2e-selectors'].map((name) => `@grafana/${name}@${version}`),
    ];
    mkdirSync(folder, { recursive: true });
    writeFileSync(path.join(folder, 'package.json'), '{}');
    execFileSync('npm', ['install', '--ignore-scripts', '--no-audit', ...wanted], { cwd: folder, stdio: 'inherit' });
  }
  return folder;
}

const packages = version === dependencies['@grafana/ui'] ? root : installPackages();
const page = path.join(root, '.cache', `preview-${version}`);

// One copy of each shared package, and the CommonJS ones: scenes imports names that older releases lack.
const shared = {
  name: 'shared',
  setup(bundler) {
    const filter = /^(@grafana\/|@emotion\/css|(react|react-dom|react-router-dom|rxjs|uplot|monaco-editor)(\/|$))/;
    bundler.onResolve({ filter }, ({ path: name, importer, resolveDir, pluginData }) => {
      const from = importer.startsWith(here) || !importer ? packages : resolveDir;
      return pluginData
        ? undefined
        : bundler.resolve(name, { kind: 'require-call', resolveDir: from, pluginData: true });
    });
  },
};

rmSync(page, { recursive: true, force: true });
await build({
  entryPoints: { main: path.join(here, 'main.tsx'), 'monaco.worker': 'monaco-editor/esm/vs/editor/editor.worker.js' },
  outdir: path.join(page, 'public'),
  bundle: true,
  minify: true,
  jsx: 'automatic',
  plugins: [shared],
  loader: { '.ttf': 'file' },
  // SystemJS adds a global define, with which lodash would register itself.
  define: { define: 'undefined', 'process.env.NODE_ENV': '"production"', PACKAGES_VERSION: JSON.stringify(version) },
  logLevel: 'error',
});
await stop();
cpSync(path.join(here, 'index.html'), path.join(page, 'index.html'));
const icons = path.join(packages, 'node_modules/@grafana/ui/dist/public/img/icons');
cpSync(icons, path.join(page, 'public/build/img/icons'), { recursive: true });

// The fonts, under the names by which @grafana/ui asks for them.
for (const [name, source] of Object.entries({
  'inter/Inter-Regular': 'inter/files/inter-latin-400-normal',
  'inter/Inter-Medium': 'inter/files/inter-latin-500-normal',
  'inter/Inter-Italic': 'inter/files/inter-latin-400-italic',
  'inter/Inter-MediumItalic': 'inter/files/inter-latin-500-italic',
  'roboto/L0xTDF4xlVMF-BfR8bXMIhJHg45mwgGEFl0_3vrtSM1J-gEPT5Ese6hmHSh0mQ':
    'roboto-mono/files/roboto-mono-latin-400-normal',
})) {
  cpSync(path.join(root, `node_modules/@fontsource/${source}.woff2`), path.join(page, `public/fonts/${name}.woff2`));
}

// The server gets Ctrl+C too, and has a database to stop.
process.on('SIGINT', () => {});
spawn('go', ['run', './pkg/dev/preview', '-page', page, ...process.argv.slice(2)], { cwd: root, stdio: 'inherit' }).on(
  'exit',
  (code) => process.exit(code ?? 1)
);
