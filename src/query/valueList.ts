// A filter's values as text, in the forms that spreadsheets, CSV files and SQL lists have.
import { parse } from 'csv-parse/browser/esm/sync';

const SEPARATORS = [',', ';', '\t'];

/** Gives each value once. It throws if a quote is not closed. */
export function parseList(text: string): string[] {
  const rows = parse(text, {
    delimiter: SEPARATORS,
    record_delimiter: ['\r\n', '\n', '\r'],
    // An id may well hold an apostrophe, so those are quotes only where the list starts and ends with one.
    ...(/^\s*'[^]*'[\s,;]*$/.test(text) && { quote: "'", escape: "'" }),
    bom: true,
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
  });
  return [...new Set(rows.flat())].filter(Boolean);
}

/** A line for each value, which parseList reads back. */
export function writeList(values: string[]): string {
  return values
    .map((value) => (/[,;\t\r\n"']|^\s|\s$/.test(value) ? `"${value.replace(/"/g, '""')}"` : value))
    .join('\n');
}

export const UNREADABLE_LIST = 'A quote in this list is not closed, or text follows it. Correct that, and try again.';
