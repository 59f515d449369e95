import { type Catalog, type Field, findField } from '../catalog';
import type { Filter } from '../types';
import { excludes, filterOf, opOf, phraseOf, takesFields } from './ops';
import { valuesOf } from './saved';

/** The values go if they would mean something else: clientid is a field to sameAs, and text to any other op. */
export function changeOp(catalog: Catalog, filter: Filter, phrase: string): Filter {
  const changed = filterOf(filter.field, phrase, valuesOf(filter));
  return takesFields(catalog, changed) === takesFields(catalog, filter) ? changed : { ...changed, values: [] };
}

/** Keeps the op if it fits the next field. A filter that leaves rows out goes on doing so. */
export function changeField(catalog: Catalog, fields: Field[], filter: Filter, name: string): Filter {
  const fits = (op: string) => findField(fields, name)?.ops.some((one) => one.toLowerCase() === op.toLowerCase());
  const moved = { ...filter, field: name };
  // An op named after its field, as topic is, is the natural one.
  if (valuesOf(filter).length === 0 && !takesFields(catalog, filter) && fits(name)) {
    return changeOp(catalog, moved, excludes(filter) ? `not ${name}` : name);
  }
  const equality = excludes(filter) ? '!=' : '=';
  return changeOp(catalog, moved, fits(opOf(filter)) === false ? equality : phraseOf(filter));
}
