import type { PanelData } from '@grafana/data';
import { screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import catalog from '../testdata/catalog.json';
import { choose, edit } from '../testdata/editor';
import { setVariables } from '../testdata/variables';

setVariables({ client: 'dev-1' });

test('a query is built by clicking', async () => {
  const query = edit({ queryType: 'drops' });
  await choose('Question', 'Ack ratio');
  await userEvent.click(screen.getByRole('radio', { name: 'Totals' }));
  await choose('Table', 'mqtt_audit_logs');
  await choose('Group by', 'subscriber(?!\\.)');
  await userEvent.click(screen.getByRole('button', { name: 'Add filter' }));
  await userEvent.type(screen.getByRole('combobox', { name: 'Filter 1 field' }), 'topic{Enter}');

  await userEvent.type(screen.getByRole('combobox', { name: 'Filter 1 values' }), 'a,b/#{Enter}A,B/# {Enter}');
  await userEvent.type(screen.getByLabelText('Ack window'), '30{Enter}');

  expect(query()).toEqual({
    refId: 'A',
    queryType: 'ackRatio',
    view: 'totals',
    table: 'mqtt_audit_logs',
    groupBy: ['subscriber'],
    filters: [{ field: 'topic', op: 'topic', values: ['a,b/#', 'A,B/# '] }],
    ackWindowSeconds: 30,
  });
});

test('a property is picked or completed, and a look-back comes with Only', async () => {
  const query = edit({ queryType: 'drops', view: 'totals' });
  await choose('Group by', 'subscriber.attr.NAME');
  expect(screen.getByRole('alert')).toHaveTextContent('Type the name in full');
  await userEvent.type(screen.getByRole('combobox', { name: /^Group by/ }), '{Backspace}subscriber.attr.fw{Enter}');
  await userEvent.click(screen.getByRole('button', { name: 'Add filter' }));
  await choose('Filter 1 field', 'publisher.ip');
  await choose('Filter 1 op', 'cidr');
  expect(screen.queryByLabelText('Look back')).toBeNull();
  await choose('Only', 'new');
  await userEvent.type(screen.getByLabelText('Look back'), '600{Enter}');

  expect(screen.queryByRole('alert')).toBeNull();
  expect(query()).toMatchObject({
    groupBy: ['subscriber.attr.fw'],
    filters: [{ field: 'publisher.ip', op: 'cidr' }],
    lookbackSeconds: 600,
  });
  await choose('Question', 'Sessions');
  expect(query()).toMatchObject({ groupBy: [], filters: [], lookbackSeconds: 600 });
});

test('only what applies is offered', async () => {
  edit({ queryType: 'denials' });
  expect(await screen.findByText('count')).toBeVisible();
  expect(screen.queryByLabelText('Min. samples')).toBeNull();
  await choose('Measure', 'ratio');
  expect(screen.getByLabelText('Min. samples')).toBeVisible();
  await userEvent.click(screen.getByRole('radio', { name: 'Rows' }));
  expect(screen.queryByLabelText('Measure')).toBeNull();
  expect(screen.getByLabelText('Order')).toBeVisible();
});

test('another question keeps what still applies and unknown keys, and says which filters it removed', async () => {
  const filters = [
    { field: 'topic.2', op: '=', values: ['hq'] },
    { field: 'reason', op: '=', values: ['expired'] },
  ];
  const query = edit({
    queryType: 'drops',
    view: 'logs',
    measure: 'ratio',
    groupBy: ['reason', 'topic.2'],
    filters,
    later: true,
  });
  await choose('Question', 'Ack ratio');
  expect(query()).toEqual({
    refId: 'A',
    queryType: 'ackRatio',
    measure: 'ratio',
    groupBy: ['topic.2'],
    filters: [filters[0]],
    later: true,
  });
  expect(screen.getByText(/Removed.*reason = "expired"/)).toBeVisible();
  await userEvent.click(screen.getByRole('button', { name: 'Undo' }));
  expect(query()).toMatchObject({ queryType: 'drops', view: 'logs', filters });
});

test('without the catalog, it says why and leaves the query alone', async () => {
  const query = edit(
    { queryType: 'drops', later: true },
    { getCatalog: () => Promise.reject({ status: 500, data: { message: 'Plugin unavailable' } }) }
  );
  expect(await screen.findByText('Plugin unavailable')).toBeVisible();
  expect(query()).toEqual({ refId: 'A', queryType: 'drops', later: true });
});

test('without the tables, it says why and still works', async () => {
  edit({ queryType: 'drops' }, { getTables: () => Promise.reject(new Error('The port is closed')) });
  expect(await screen.findByText('The port is closed')).toBeVisible();
  expect(screen.getByText('Dropped messages')).toBeVisible();
});

test('a question, field and op that only the catalog knows can be used', async () => {
  const [known] = catalog.questions;
  const mood = { name: 'mood', meaning: '', type: 'text', events: [], ops: ['=', 'near'], values: ['glum'] };
  const later = { ...known, name: 'moods', title: 'Moods', ownFields: [mood], filterFields: ['mood'] };
  const getCatalog = async () => ({ ...catalog, questions: [later], ops: [{ name: 'near', meaning: '' }] });
  const query = edit({ queryType: 'moods' }, { getCatalog });
  await userEvent.click(await screen.findByRole('button', { name: 'Add filter' }));
  await choose('Filter 1 op', 'near');
  await choose('Filter 1 values', 'glum');
  expect(query().filters).toEqual([{ field: 'mood', op: 'near', values: ['glum'] }]);
});

test('an id that came by a link stays text when a variable is added, and typed text is kept on leaving', async () => {
  const query = edit({
    queryType: 'drops',
    literal: true,
    filters: [{ field: 'clientid', op: '=', values: ['${client}'] }],
  });
  await userEvent.type(await screen.findByRole('combobox', { name: 'Filter 1 values' }), '$client{Enter}dev-2');
  await userEvent.tab();
  expect(query()).toEqual({
    refId: 'A',
    queryType: 'drops',
    filters: [{ field: 'clientid', op: '=', values: ['${client}', '$client', 'dev-2'] }],
    literalValues: ['${client}'],
  });
});

test('names that the catalog lacks are marked, and left as they are', async () => {
  const saved = {
    queryType: 'drops',
    view: 'pie',
    measure: 'mode',
    filters: [{ field: 'colour', op: '=', values: ['red'] }],
  };
  const query = edit(saved);
  expect((await screen.findAllByRole('alert')).map((alert) => /"(\w+)"/.exec(alert.textContent ?? '')?.[1])).toEqual([
    'pie',
    'colour',
    'mode',
  ]);
  expect(query()).toEqual({ refId: 'A', ...saved });
});

test('a baseline brings its options, and goes with a view that would refuse it', async () => {
  const query = edit({ queryType: 'drops', view: 'totals', only: 'new' });
  await screen.findByRole('combobox', { name: /^Baseline/ });
  expect(screen.queryByLabelText('Periods')).toBeNull();
  await userEvent.click(screen.getByRole('radio', { name: 'Series' }));
  await choose('Baseline', 'score');
  await userEvent.type(screen.getByLabelText('Periods'), '4{Enter}');
  expect(query()).toEqual({ refId: 'A', queryType: 'drops', view: 'series', baseline: 'score', periods: 4 });

  await userEvent.click(screen.getByRole('radio', { name: 'Traits' }));
  expect(query()).toEqual({ refId: 'A', queryType: 'drops', view: 'traits' });
});

test('what a view or measure has no use for is not saved, and comes back with one that has', async () => {
  const graph = { refId: 'A', queryType: 'drops', view: 'series', measure: 'ratio', groupBy: ['topic'], minSamples: 5 };
  const query = edit({ ...graph, stage: 'total', later: 1 });
  await userEvent.click(await screen.findByRole('radio', { name: 'Rows' }));
  await choose('Sort by', 'qos');
  expect(query()).toEqual({ refId: 'A', queryType: 'drops', view: 'rows', sortBy: 'qos', later: 1 });
  await userEvent.click(screen.getByRole('radio', { name: 'Series' }));
  expect(query()).toEqual({ ...graph, later: 1 });
  await choose('Measure', 'rate');
  expect(query()).not.toHaveProperty('minSamples');
});

test('a key is edited in any spelling, and one that is refused can be removed', async () => {
  const saved = { refId: 'A', query_type: 'drops', 'Limit ': 3, group_by: ['topic'], pivot: 5 };
  const problems = { pivot: 'This release does not support it.' };
  const data = { series: [{ refId: 'A', fields: [], meta: { custom: { problems } } }] } as unknown as PanelData;
  const query = edit(saved, {}, data);
  expect(await screen.findByLabelText('Limit')).toHaveValue('3');
  await userEvent.click(screen.getByRole('button', { name: 'Remove pivot' }));
  expect(query()).toEqual({ refId: 'A', queryType: 'drops', limit: 3, groupBy: ['topic'] });
});

test('another question keeps variables that stand for a field, a measure or a choice', async () => {
  const saved = { measure: '$client', baseline: '$client', filters: [{ field: '$client', op: '=', values: ['a'] }] };
  const query = edit({ queryType: 'drops', ...saved });
  await choose('Question', 'Latency');
  expect(query()).toMatchObject({ queryType: 'latency', ...saved });
  expect(screen.queryByText(/Removed/)).toBeNull();
});
