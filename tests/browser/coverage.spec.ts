import { type Catalog, fieldsFor, namesOf, type Table } from '../../src/catalog';
import { fieldGap, questionGap } from '../../src/query/coverage';
import { SETTINGS_URL } from '../preview/grafana/uid';
import { expect, test } from './preview';

test('the editor hides or marks nothing that the back end could answer in full', async ({ page, preview }) => {
  const resource = async (route: string) => (await page.request.get(`${SETTINGS_URL}/resources/${route}`)).json();
  const catalog: Catalog = await resource('catalog');
  const tables: Table[] = await resource('tables');

  const queries = tables.flatMap((table) =>
    catalog.questions.flatMap((question) => {
      const required = (question.options ?? [])
        .filter(({ example }) => example)
        .map(({ name, example }) => [name, example]);
      const query = { queryType: question.name, table: table.name, ...Object.fromEntries(required) };
      if (questionGap([table], question)) {
        return [{ ...query, refId: `${question.name} on ${table.name}` }];
      }
      const offered = fieldsFor(catalog, question, 'filterFields');
      return catalog.fields
        .filter((field) => question.filterFields?.includes(field.name) && field.name !== 'payload')
        .map((field) => question.ownFields?.find(({ name }) => name === field.name) ?? field)
        .filter((field) => !offered.includes(field) || fieldGap([table], question, field))
        .map((field) => ({
          ...query,
          refId: `${question.name} by ${field.name} on ${table.name}`,
          filters: [{ field: namesOf(field)[0], op: '=', values: [field.values?.[0] ?? '1'] }],
        }));
    })
  );
  const { from, to } = preview.demo;
  const response = await page.request.post('/api/ds/query', { data: { queries, from: `${from}`, to: `${to}` } });
  const { results } = await response.json();
  const answered = queries.filter(
    ({ refId }) => !/notRecorded|substituted/.test(results[refId].frames[0].schema.meta.custom.notices)
  );
  expect(queries.length).toBeGreaterThan(100);
  expect(answered.map(({ refId }) => refId)).toEqual([]);
});
