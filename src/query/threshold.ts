// An option of the kind threshold, such as having: {"op": ">", "value": 5}.
import { asText, keyOf } from './saved';

export interface Threshold {
  op: string;
  value: string;
}

/** Also reads the text "> 5", as the back end does. */
export function readThreshold(saved: unknown): Threshold {
  if (saved && typeof saved === 'object') {
    return { op: asText(keyOf(saved, 'op')).trim(), value: asText(keyOf(saved, 'value')).trim() };
  }
  const [, op = '', value = ''] = /^([<>=! ]*)([^]*)$/.exec(asText(saved)) ?? [];
  return { op: op.trim(), value: value.trim() };
}

/** A value is saved as a number only if that loses nothing of what was typed. */
export function savedThreshold({ op, value }: Threshold): { op: string; value: string | number } {
  const number = Number(value);
  return { op, value: Number.isFinite(number) && String(number) === value ? number : value };
}

/** Is blank for one that is off. */
export function describeThreshold(saved: unknown): string {
  const { op, value } = readThreshold(saved);
  return value && `${op} ${value}`.trim();
}
