import grafana from '@grafana/eslint-config';

export default [
  { ignores: ['dist', '.cache'] },
  ...[grafana].flat(),
  {
    files: ['**/*.{ts,tsx,mjs}'],
    rules: { 'react/react-in-jsx-scope': 'off', '@typescript-eslint/no-explicit-any': 'error' },
  },
];
