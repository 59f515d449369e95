// Reads and changes mappings. A provisioned one may be JSON inside a string, at any level.
import { asText } from '../query/saved';
import type { Mapping, Settings } from '../types';

/** Stands for every name that a mapping does not list, and for every row of a table that has none. */
export const EVERY_OTHER = '*';

/** Gives undefined for what is no object. */
export function membersOf(saved: unknown): Record<string, unknown> | undefined {
  try {
    const members: unknown = (typeof saved === 'string' ? JSON.parse(saved.trim() || '{}') : saved) ?? {};
    return typeof members === 'object' && !Array.isArray(members) ? (members as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

export const mappingsOf = ({ columns }: Settings) => membersOf(columns);

/** Takes the member out if the value is undefined. A device may choose the name, so it may be __proto__. */
export function withMember(members: Record<string, unknown>, name: string, value: unknown): Record<string, unknown> {
  const entries = new Map(Object.entries(members));
  if (value === undefined) {
    entries.delete(name);
  } else {
    entries.set(name, value);
  }
  return Object.fromEntries(entries);
}

const eventsKey = (mapping: Mapping) => Object.keys(mapping).find((key) => /^\s*events\s*$/i.test(key)) ?? 'events';

export const withoutEvents = (mapping: Mapping): Mapping => withMember(mapping, eventsKey(mapping), undefined);

/** The column of each key that the mapping has, which is blank for none. */
export function columnsOf(mapping: Mapping): Map<string, string> {
  return new Map(Object.entries(withoutEvents(mapping)).map(([key, column]) => [key, asText(column)]));
}

export function eventsOf(mapping: Mapping): Map<string, string> {
  const events = membersOf(mapping[eventsKey(mapping)]) ?? {};
  return new Map(Object.entries(events).map(([own, event]) => [own, asText(event)]));
}

/** A blank event takes the name out. */
export function withEvent(mapping: Mapping, own: string, event: string): Mapping {
  const events = withMember(Object.fromEntries(eventsOf(mapping)), own, event || undefined);
  return withMember(mapping, eventsKey(mapping), Object.keys(events).length > 0 ? events : undefined);
}
