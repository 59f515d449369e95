// A filter's op and its "not" are shown and picked as one phrase, such as "not cidr".
import { type Catalog, named } from '../catalog';
import type { Filter } from '../types';
import { asText, keyOf } from './saved';

const OPPOSITES = new Map([
  ['=', '!='],
  ['!=', '='],
  ['=~', '!~'],
  ['!~', '=~'],
]);

/** A "not" that cannot be read counts too. The back end refuses it, and it must not pass for the plain op. */
function isNegated(filter: Filter): boolean {
  return !/^(false|f|0|)$/i.test(asText(keyOf(filter, 'not')).trim());
}

export function opOf(filter: Filter): string {
  return asText(filter.op).trim() || '=';
}

export function phraseOf(filter: Filter): string {
  return isNegated(filter) ? `not ${opOf(filter)}` : opOf(filter);
}

/** The phrase by which filters are compared: "not =" tests the same as "!=". */
export function testOf(filter: Filter): string {
  return (isNegated(filter) && OPPOSITES.get(opOf(filter))) || phraseOf(filter);
}

/** Whether the filter names the rows to leave out, rather than those to keep. */
export function excludes(filter: Filter): boolean {
  return isNegated(filter) !== opOf(filter).startsWith('!');
}

export function filterOf(field: string, phrase: string, values: string[]): Filter {
  const op = phrase.replace(/^not\s+/i, '');
  return { field, op, ...(op !== phrase && { not: true }), values };
}

export function takesFields(catalog: Catalog, filter: Filter): boolean {
  return Boolean(named(catalog.ops, opOf(filter))?.takesFields);
}
