import { readFileSync } from 'node:fs';
import path from 'node:path';
import CopyPlugin from 'copy-webpack-plugin';
import { swcOptions } from './swc.mjs';

const root = path.dirname(import.meta.dirname);
const { version } = JSON.parse(readFileSync(path.join(root, 'package.json'), 'utf8'));
const today = new Date().toISOString().slice(0, 10);

export default {
  mode: 'production',
  context: root,
  entry: './src/module.ts',
  devtool: 'source-map',
  output: {
    path: path.join(root, 'dist'),
    filename: 'module.js',
    library: { type: 'amd' },
    // The back end is built into the same folder.
    clean: { keep: /^(gpx_|go_plugin_build_manifest)/ },
  },
  // Grafana supplies these at run time.
  externals: ['react', 'react/jsx-runtime', 'react-dom', 'rxjs', '@emotion/css', /^@grafana\/(data|runtime|ui)$/],
  resolve: { extensions: ['.ts', '.tsx', '.js'] },
  module: { rules: [{ test: /\.tsx?$/, loader: 'swc-loader', options: swcOptions }] },
  plugins: [
    new CopyPlugin({
      patterns: [
        {
          from: 'plugin.json',
          transform: (content) => content.toString().replace('%VERSION%', version).replace('%TODAY%', today),
        },
        { from: 'src/img', to: 'img' },
        { from: 'dashboards', to: 'dashboards' },
        'README.md',
        'LICENSE',
      ],
    }),
  ],
};
