// What the back end's mapping routes give.

/** All that a mapping can be made of. */
export interface Offer {
  tables: OfferedTable[];
  keys: Array<{ name: string; meaning: string }>;
  events: string[];
}

export interface OfferedTable {
  name: string;
  /** Blank unless the saved settings read the table. */
  layout: string;
  columns: Array<{ name: string; holds: string }>;
}

/** What a mapping would do. */
export interface Review {
  /** By key: a column's as it was typed, nameKey for an event's name, and blank for the whole. */
  problems: Record<string, string | undefined>;
  remarks: string[];
  /** The column that is read for each key. */
  columns: Record<string, string | undefined>;
  /** The values of the event's column, each with the event that it is read as, or else with a likely one. */
  names: Array<{ name: string; event: string; likely: string }>;
  verdicts: Verdict[];
}

/** Whether a shipped panel or alert rule would work. */
export interface Verdict {
  /** Blank for an alert rule. */
  dashboard: string;
  title: string;
  /** Blank if it works. */
  obstacle: string;
  /** The keys, and the nameKey of each of EMQX's events, without which it would not. */
  needs: string[];
}

export const nameKey = (name: string) => `events.${name}`;

export function byDashboard(verdicts: Verdict[]): Array<[string, Verdict[]]> {
  const titles = new Set(verdicts.map(({ dashboard }) => dashboard).filter(Boolean));
  return [...titles].map((title) => [title, verdicts.filter(({ dashboard }) => dashboard === title)]);
}

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Names what would stop working without a choice, or is blank. */
export function madeToWork(review: Review | undefined, choice: string): string {
  const verdicts = review?.verdicts.filter(({ needs }) => needs.includes(choice)) ?? [];
  const panels = byDashboard(verdicts).map(([title, own]) => `${title} (${own.length})`);
  const alerts = verdicts.filter(({ dashboard }) => !dashboard).map(({ title }) => title);
  const lists = [
    panels.length > 0 && `panels of ${panels.join(', ')}`,
    alerts.length > 0 && `${alerts.length === 1 ? 'the alert' : 'the alerts'} ${alerts.join(', ')}`,
  ].filter(Boolean);
  return lists.length > 0 ? `Needed by ${lists.join(' and ')}.` : '';
}
