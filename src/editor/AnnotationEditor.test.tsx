import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import catalog from '../testdata/catalog.json';
import { edit } from '../testdata/editor';
import { setVariables } from '../testdata/variables';
import { AnnotationEditor } from './AnnotationEditor';

setVariables({});

test('only the questions whose rows have a time are offered', async () => {
  edit({}, { settings: { allowRawSql: true } }, undefined, AnnotationEditor);
  await userEvent.click(await screen.findByLabelText('Question'));
  const lines = screen.getAllByRole('option').map((option) => option.textContent);
  const left = catalog.questions.filter(({ title }) => !lines.some((line) => line?.startsWith(title)));
  expect(left.map(({ name }) => name)).toEqual(['clients', 'sharedGroups', 'diagnose', 'pipeline', 'values']);
  expect(screen.queryByText(/makes no marks/)).toBeNull();
});

test('a saved annotation with another question opens whole, and says why it marks nothing', async () => {
  const saved = { queryType: 'clients', limit: 7, filters: [{ field: 'clientid', op: '=', values: ['dev-1'] }] };
  const query = edit(saved, {}, undefined, AnnotationEditor);
  expect(await screen.findByText(/makes no marks/)).toBeVisible();
  expect(screen.getByText('Clients')).toBeVisible();
  expect(screen.getByText('dev-1')).toBeVisible();
  expect(screen.getByLabelText('Limit')).toHaveValue('7');
  expect(query()).toEqual({ refId: 'A', ...saved });
});
