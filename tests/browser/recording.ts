// What the tests expect, read from the recording's files without the plugin or the database.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';

function read<T>(name: string): T[] {
  const file = path.join(__dirname, `../../pkg/dev/recording/testdata/${name}.jsonl.gz`);
  return gunzipSync(readFileSync(file))
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

interface LedgerEntry {
  op: string;
  scenario: string;
  clientid: string;
  topic?: string;
  qos?: number;
  connack?: number;
  refused?: string;
}

export interface BrokerRow {
  timestamp: number;
  event: string;
  clientid?: string;
  username?: string;
  peername?: string;
  from_clientid?: string;
  id?: string;
  reason?: string;
  reason_code?: string;
  result?: string;
  topic?: string;
}

/** What the clients themselves did and saw. */
export const ledger = read<LedgerEntry>('client_ledger');

/** The rows that the broker wrote to the full-link table, oldest first. */
export const fullLink = read<BrokerRow>('emqx_full_link_events').sort((a, b) => a.timestamp - b.timestamp);

export const drops = fullLink.filter(({ event }) => event.endsWith('.dropped'));

/** Counts as a table of totals shows them. */
export function countBy<T>(rows: T[], key: (row: T) => string | undefined): Record<string, string> {
  const counts: Record<string, number> = {};
  for (const name of rows.map((row) => key(row) ?? '(none)')) {
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, String(count)]));
}

export function about(client: string): BrokerRow[] {
  return fullLink.filter((row) => row.clientid === client || row.from_clientid === client);
}
