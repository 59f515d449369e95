import { readFileSync } from 'node:fs';
import path from 'node:path';
import CopyPlugin from 'copy-webpack-plugin';
import { swcOptions } from './swc.mjs';

const root = path.dirname(import.meta.dirname);
const { version } = JSON.parse(readFileSync(path.join(root, 'package.json'), 'utf8'));
const plugin = JSON.parse(readFileSync(path.join(root, 'plugin.json'), 'utf8'));
const today = new Date().toISOString().slice(0, 10);

export default {
  mode: 'production',
  // Grafana's catalog looks for the source map's files under src.
  context: path.join(root, 'src'),
  entry: './module.ts',
  devtool: 'source-map',
  output: {
    path: path.join(root, 'dist'),
    filename: 'module.js',
    library: { type: 'amd' },
    uniqueName: plugin.id,
    // The back end is built into the same folder.
    clean: { keep: /^(gpx_|go_plugin_build_manifest)/ },
  },
  // Grafana supplies these at run time.
  externals: ['react', 'react/jsx-runtime', 'react-dom', 'rxjs', '@emotion/css', /^@grafana\/(data|runtime|ui)$/],
  performance: { assetFilter: (name) => name.endsWith('.js') },
  resolve: { extensions: ['.ts', '.tsx', '.js'] },
  module: { rules: [{ test: /\.tsx?$/, loader: 'swc-loader', options: swcOptions }] },
  plugins: [
    new CopyPlugin({
      patterns: [
        {
          from: '../plugin.json',
          transform: (content) => content.toString().replace('%VERSION%', version).replace('%TODAY%', today),
        },
        { from: 'img', to: 'img' },
        ...plugin.info.screenshots.map(({ path: picture }) => ({ from: `../docs/${picture}`, to: picture })),
        { from: '*.json', context: '../dashboards', to: 'dashboards' },
        ...['emqx/table.sql', 'emqx/base.hocon', 'alerting/emqx-audit.yaml'].map((file) => ({
          from: `../provisioning/${file}`,
          to: `provisioning/${file}`,
        })),
        'README.md',
        '../CHANGELOG.md',
        '../LICENSE',
      ],
    }),
  ],
};
