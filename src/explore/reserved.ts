// A group's label such as (none) is no value that a filter could find. A value that looks like one is given in quotes.
import { type DataFrame, DataFrameType, type Field } from '@grafana/data';

const RESERVED = /^"*\((none|other)\)"*$/;

export function hasReserved(frame: DataFrame, field: Field): boolean {
  return frame.meta?.type === DataFrameType.NumericLong && field.values.some((label) => RESERVED.test(label));
}

/** The value that a group's label stands for, if any. */
export function valueOf(label: string): string | null {
  return !RESERVED.test(label) ? label : label.startsWith('"') ? label.slice(1, -1) : null;
}
