import type { Question } from '../catalog';
import { ownColumns } from './shown';

/** An annotation marks rows at their time. Raw SQL chooses its own columns. */
export function makesMarks(question: Question): boolean {
  return Boolean(question.raw) || ownColumns(question).includes('time');
}
