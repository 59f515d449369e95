import { CoreApp, type DataFrame, type PanelData } from '@grafana/data';
import { cleanup, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { of } from 'rxjs';
import { defaultQuery } from '../query/defaultQuery';
import catalog from '../testdata/catalog.json';
import { choose, edit } from '../testdata/editor';
import { setVariables } from '../testdata/variables';
import { AnnotationEditor } from './AnnotationEditor';
import { QueryEditor } from './QueryEditor';

// Monaco does not load without a browser.
jest.mock('./SqlBand', () => ({ SqlBand: () => null }));
// An icon's label is its help.
jest.mock(
  'react-inlinesvg',
  () =>
    function Svg(props: { 'aria-label'?: string }) {
      return <i aria-label={props['aria-label']} />;
    }
);
setVariables({ least: '5' });

const click = async (role: string, name: string) => userEvent.click(await screen.findByRole(role, { name }));
const countControls = () => document.querySelectorAll('input, button').length;

test.each([
  ['a panel', defaultQuery(), QueryEditor, 17],
  ['Explore', defaultQuery(CoreApp.Explore), QueryEditor, 11],
  ['an alert rule', defaultQuery(CoreApp.UnifiedAlerting), QueryEditor, 23],
  ['an annotation', {}, AnnotationEditor, 15],
])('having and show add no control to the first query of %s', async (_, first, Editor, most) => {
  const questions = catalog.questions.map((question) => ({
    ...question,
    options: question.options.filter(({ name }) => name !== 'having' && name !== 'show'),
  }));
  const counts = [];
  for (const known of [{ ...catalog, questions }, catalog]) {
    edit(first, { getCatalog: async () => known }, undefined, Editor);
    await screen.findByText('Question');
    counts.push(countControls());
    cleanup();
  }
  expect(counts).toEqual([most, most]);
});

test('a fresh filter is a field, an op, values and a way to remove it', async () => {
  edit(defaultQuery());
  await screen.findByText('Question');
  const before = countControls();
  await click('button', 'Add filter');
  expect(countControls() - before).toBe(4);
});

test('Keep if comes with groups, and waits while there are none', async () => {
  const query = edit({ queryType: 'drops', view: 'totals' });
  const groups = await screen.findByLabelText('Group by');
  expect(screen.queryByLabelText('Keep if')).toBeNull();
  await userEvent.type(groups, 'reason{Enter}');
  await userEvent.type(screen.getByLabelText('Keep if'), '5{Enter}');
  expect(query().having).toEqual({ op: '>', value: 5 });
  await choose('Keep if op', '<=');

  await userEvent.type(groups, '{Backspace}');
  expect(query()).not.toHaveProperty('having');
  await userEvent.keyboard('topic{Enter}');
  expect(query().having).toEqual({ op: '<=', value: 5 });

  await click('radio', 'Series');
  expect(query()).not.toHaveProperty('having');
  expect(screen.getByText('Removed Keep if "<= 5".')).toBeVisible();
});

test.each([
  ['< 95%', { op: '<', value: '95%' }],
  ['10m', { op: '>=', value: '10m' }],
  ['$least', { op: '>=', value: '$least' }],
  ['0', { op: '>=', value: 0 }],
  [' ', undefined],
])('Keep if opens from text, and saves "%s"', async (typed, having) => {
  const query = edit({ queryType: 'drops', view: 'totals', groupBy: ['topic'], having: '>= 7' });
  const input = await screen.findByLabelText('Keep if');
  expect(input).toHaveValue('7');
  await userEvent.clear(input);
  await userEvent.type(input, `${typed}{Enter}`);
  expect(query().having).toEqual(having);
});

test('a shown column can be sorted by, and takes Sort by with it when it goes', async () => {
  const query = edit({ queryType: 'clients' });
  await choose('Show too', 'node');
  await userEvent.type(screen.getByLabelText('Show too'), 'client.attr.fw{Enter}');
  await choose('Sort by', 'client.attr.fw');
  const listed = { refId: 'A', queryType: 'clients', show: ['node', 'client.attr.fw'], sortBy: 'client.attr.fw' };
  expect(query()).toEqual(listed);

  await click('radio', 'Totals');
  expect(query()).toEqual({ refId: 'A', queryType: 'clients', view: 'totals' });
  await click('radio', 'Rows');
  expect(query()).not.toHaveProperty('sortBy');
  await click('button', 'Undo');
  expect(query()).toEqual(listed);

  await userEvent.type(screen.getByLabelText('Show too'), '{Backspace}');
  expect(query()).toEqual({ refId: 'A', queryType: 'clients', show: ['node'] });
});

test('in logs, Show too is one click away, and stays when it is cleared', async () => {
  const query = edit(defaultQuery(CoreApp.Explore));
  await click('button', 'More options');
  await choose('Show too', 'client.ip');
  expect(query().show).toEqual(['client.ip']);

  cleanup();
  edit({ ...defaultQuery(CoreApp.Explore), show: ['none'] });
  const show = await screen.findByLabelText('Show too');
  expect(screen.queryByRole('alert')).toBeNull();
  await userEvent.type(show, '{Backspace}');
  expect(show).toBeInTheDocument();
});

test('Edit as SQL leaves the steps behind, and names the variables that it froze', async () => {
  const frame = { refId: 'A', fields: [], meta: { custom: { editable: true, sql: 'SELECT 1' } } };
  const routes = { settings: { allowRawSql: true }, query: () => of({ data: [frame] }) };
  const data = { series: [frame as unknown as DataFrame] } as PanelData;
  const having = { op: '>', value: '$least' };
  const query = edit({ queryType: 'drops', view: 'totals', groupBy: ['topic'], having }, routes, data);
  await click('button', 'Edit as SQL');
  expect(await screen.findByText(/present values of \$least/)).toBeVisible();
  expect(query()).toEqual({ refId: 'A', queryType: 'sql', rawSql: 'SELECT 1' });
});

test.each(['clients', 'gaps', 'latency', 'diagnose'])(
  '%s has traits, which show no further columns',
  async (queryType) => {
    const query = edit({ queryType, view: 'rows', show: ['client.ip'] });
    await click('radio', 'Traits');
    expect(query()).toEqual({ refId: 'A', queryType, view: 'traits' });
  }
);

test.each([
  ['Baseline', /^change.*divided by the usual/],
  ['Only', /^missing.*have none in the time range/],
  ['Against', /^peers.*other groups/],
  ['Keep if op', /^>=.*at least/],
  ['More numbers', /^weekBefore.*one week earlier/],
])('the choices of %s say what they give', async (label, line) => {
  edit({ queryType: 'drops', view: 'totals', groupBy: ['reason'], baseline: 'score' });
  await userEvent.click(await screen.findByLabelText(label));
  expect(screen.getByRole('option', { name: line })).toBeVisible();
});

test("an option's help says what its present choice gives", async () => {
  edit({ queryType: 'latency' });
  expect(await screen.findByLabelText(/timed\. ack: From the delivery/)).toBeVisible();
  await choose('Stage', 'device');
  expect(screen.getByLabelText(/timed\. device: .*own clock/)).toBeVisible();
});
