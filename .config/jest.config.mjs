import { swcOptions } from './swc.mjs';

// These ship as ES modules only, for a browser.
const esModules = [
  'csv-parse',
  'd3[^/]*',
  'internmap',
  'delaunator',
  'robust-predicates',
  'marked',
  'ol',
  'uuid',
  'react-calendar',
  'get-user-locale',
  'memoize',
  'mimic-function',
  '@wojtekmaj/date-utils',
];

export default {
  rootDir: '..',
  roots: ['src'],
  testEnvironment: 'jsdom',
  testTimeout: 30000,
  setupFilesAfterEnv: ['<rootDir>/.config/jest.setup.mjs'],
  transform: { '\\.(tsx?|m?js)$': ['@swc/jest', swcOptions] },
  transformIgnorePatterns: [`node_modules/(?!(.*/node_modules/)?(${esModules.join('|')})/)`],
  moduleNameMapper: { '\\.css$|^react-inlinesvg$': '<rootDir>/.config/jest.blank.mjs' },
};
