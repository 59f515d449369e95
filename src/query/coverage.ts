// What a table's layout cannot record, known before anything is asked. The back end has the last word: it also looks
// at the rows.
import { type Field, overlap, type Question, type Table } from '../catalog';

/** The tables that could answer: the named one, or any. */
export function candidates(tables: Table[], name: string | undefined): Table[] {
  return name ? tables.filter((table) => table.name === name.trim()) : tables;
}

function subject([table, ...others]: Table[], verb: string): string {
  return table && others.length === 0 ? `${table.name} (${table.layout} layout) ${verb} no` : `No table ${verb}`;
}

/** Says why none of the tables records a question's events, if that is so. */
export function questionGap(tables: Table[], question: Question): string | undefined {
  const lacking = tables.every((table) => !overlap(table.events, question.events));
  return tables.length > 0 && question.events?.length > 0 && lacking
    ? `${subject(tables, 'holds')} events of this kind.`
    : undefined;
}

/** Says why none of the tables records a field for a question, if that is so. */
export function fieldGap(tables: Table[], question: Question, field: Field): string | undefined {
  const holders = tables.filter((table) => overlap(table.events, question.events));
  // A session has the fields of its disconnect too, which is not among the question's events.
  const events = overlap(field.events, question.events) ? question.events : field.events;
  const lacking = holders.every((table) => !overlap(table.fields[field.name], events));
  return holders.length > 0 && lacking && !question.ownFields?.includes(field)
    ? `${subject(holders, 'records')} ${field.name} for this question.`
    : undefined;
}
