// What a connection string does to the settings. The back end reads it.
import type { Page } from './fields';
import { asText } from '../query/saved';

export interface PastedConnection {
  host: string;
  database?: string;
  user?: string;
  password?: string;
  tlsMode?: string;
  warning?: string;
}

const ADDRESS = /^(?:[\p{L}\p{N}._-]+|\[[\da-f:.]+\])(?::([1-9]\d{0,4}))?$/iu;

/** Only a name and port may be saved as the host. Anything more may hold a password, which viewers could read. */
export function isAddress(typed: string): boolean {
  const match = ADDRESS.exec(typed.trim());
  return match !== null && Number(match[1] ?? 0) <= 65535;
}

const LABELS = { database: 'Database', user: 'User', tlsMode: 'TLS mode' } as const;

/** A paste replaces what is there. A string that was saved as the host never did, so it fills only what is blank. */
export function fill(options: Page['options'], pasted: PastedConnection, wasSaved: boolean) {
  const changed = { ...options, jsonData: { ...options.jsonData, host: pasted.host } };
  const filled = ['Host'];
  const kept: string[] = [];
  for (const name of ['database', 'user', 'tlsMode'] as const) {
    const value = pasted[name];
    const before = asText(options.jsonData[name]).trim() || (name === 'tlsMode' ? 'verify-full' : '');
    if (value && wasSaved && before && before !== value) {
      kept.push(`${LABELS[name]} stays ${before}, though it said ${value}.`);
    } else if (value) {
      changed.jsonData[name] = value;
      filled.push(`${LABELS[name]} (${value})`);
    }
  }
  if (pasted.password && wasSaved && options.secureJsonFields.password) {
    kept.push('Its password is removed, and the saved one stays.');
  } else if (pasted.password) {
    changed.secureJsonData = { ...options.secureJsonData, password: pasted.password };
    changed.secureJsonFields = { ...options.secureJsonFields, password: false };
    filled.push('Password');
  }
  return { changed, summary: [`The connection string filled in ${filled.join(', ')}.`, ...kept].join(' ') };
}
