import type { Catalog } from '../catalog';
import saved from '../testdata/catalog.json';
import { changeField, changeOp } from './changeFilter';
import { filterOf } from './ops';

const catalog = saved as unknown as Catalog;

test.each([
  ['sameAs', 'not sameAs', ['clientid']],
  ['not sameAs', '!=', []],
  ['=', 'sameAs', []],
  ['=', 'not prefix', ['clientid']],
])('going from %s to %s leaves the values %j', (from, to, values) => {
  expect(changeOp(catalog, filterOf('username', from, ['clientid']), to)).toEqual(filterOf('username', to, values));
});

test.each([
  ['not cidr', ['a'], 'clientid', '!=', ['a']],
  ['not prefix', [], 'topic', 'not topic', []],
  ['!=', [], 'topic', 'not topic', []],
  ['not sameAs', [], 'topic', 'not sameAs', []],
  ['not sameAs', ['node'], 'event', '!=', []],
  ['not cidr', ['a'], '$field', 'not cidr', ['a']],
])('%s %j on the field %s becomes %s %j', (from, before, field, to, after) => {
  expect(changeField(catalog, catalog.fields, filterOf('ip', from, before), field)).toEqual(filterOf(field, to, after));
});
