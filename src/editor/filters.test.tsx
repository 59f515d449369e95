import { screen, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { choose, edit } from '../testdata/editor';
import { setVariables } from '../testdata/variables';
import type { Filter } from '../types';
import { AnnotationEditor } from './AnnotationEditor';

setVariables({});

const box = (name: string) => screen.findByRole('combobox', { name });
const filtered = (...filters: Filter[]) => edit({ queryType: 'publishes', filters });

async function offered(name: string) {
  await userEvent.click(await box(name));
  return screen.getAllByRole('option').map((option) => within(option).getAllByText(/./)[0]?.textContent);
}

test('an op without an opposite is offered with not, which outlasts a change of values or field', async () => {
  const query = filtered({ field: 'ip', op: '=', values: [] });
  expect((await offered('Filter 1 op')).filter((op) => op?.startsWith('not'))).toEqual([
    'not cidr',
    'not prefix',
    'not contains',
    'not sameAs',
  ]);
  await userEvent.keyboard('not cidr{Enter}');
  await userEvent.type(await box('Filter 1 values'), '10.0.0.0/8{Enter}');
  await userEvent.type(await box('Filter 1 field'), 'peername{Enter}');
  expect(query().filters).toEqual([{ field: 'peername', op: 'cidr', not: true, values: ['10.0.0.0/8'] }]);
  await choose('Filter 1 op', 'cidr');
  expect(query().filters).toEqual([{ field: 'peername', op: 'cidr', values: ['10.0.0.0/8'] }]);
});

test.each([
  [{ op: '=', not: true }, 'not ='],
  [{ op: '<', not: 'true' }, 'not <'],
  [{ op: '', Not: 1 }, 'not ='],
  [{ op: '<', not: 'false' }, '<'],
])('%j opens as %s, and means the same after an edit', async (saved, phrase) => {
  const query = filtered({ field: 'qos', values: ['1'], ...saved });
  expect(await screen.findByText(phrase)).toBeVisible();
  expect(screen.queryByRole('alert')).toBeNull();
  await userEvent.type(await box('Filter 1 values'), '2{Enter}');
  const not = phrase.startsWith('not') || undefined;
  expect(query().filters).toEqual([{ field: 'qos', op: saved.op || '=', not, values: ['1', '2'] }]);
});

test('sameAs offers the fields that can be compared, and takes a pattern once it is completed', async () => {
  const query = filtered({ field: 'username', op: '=', values: ['clientid'] });
  await choose('Filter 1 op', 'not sameAs');
  expect(query().filters).toEqual([{ field: 'username', op: 'sameAs', not: true, values: [] }]);

  const fields = await offered('Filter 1 values');
  expect(fields).toEqual(expect.arrayContaining(['clientid', 'topic.2', 'client.attr.NAME']));
  expect(fields.filter((name) => ['username', 'time', 'payload', 'event'].includes(name ?? ''))).toEqual([]);
  await userEvent.keyboard('client.attr.NAME{Enter}');
  expect(screen.getByRole('alert')).toHaveTextContent('Type the name in full');
  await userEvent.keyboard('{Backspace}topic.7{Enter}');
  expect(screen.queryByRole('alert')).toBeNull();
  expect(query().filters).toEqual([{ field: 'username', op: 'sameAs', not: true, values: ['topic.7'] }]);
});

test('a version stays text', async () => {
  const query = filtered({ field: 'client.attr.fw', op: '=', values: [] });
  await choose('Filter 1 op', '<(?!=)');
  await userEvent.type(await box('Filter 1 values'), '2.10{Enter}');
  expect(query().filters).toEqual([{ field: 'client.attr.fw', op: '<', values: ['2.10'] }]);
});

test('an annotation that turns a preset round is not taken for it', async () => {
  const filters = [{ field: 'class', op: '=', not: true, values: ['replaced'] }];
  edit({ queryType: 'disconnects', filters }, {}, undefined, AnnotationEditor);
  expect(await screen.findByRole('radio', { name: 'Takeovers' })).not.toBeChecked();
});
