import { type DataFrame, LoadingState, type PanelData } from '@grafana/data';
import { named } from '../catalog';
import type { Form } from '../editor/form';
import { metaOf } from '../query/ask';

/** Says why the answer that is shown cannot be exported, if that is known beforehand. */
export function refusalOf({ question, query }: Form, data?: PanelData, frame?: DataFrame): string | undefined {
  if (question && !named(question.views, 'rows')) {
    return `${question.title} has no rows to export. Choose another question.`;
  }
  if (data?.state === LoadingState.Loading) {
    return 'Wait for the answer: an export holds the rows behind it.';
  }
  if ([data?.error, ...(data?.errors ?? [])].some((error) => error && (error.refId ?? query.refId) === query.refId)) {
    return 'The query failed, so there is nothing to export. Mend it, or run it again.';
  }
  if (!frame) {
    return 'Run the query first: an export holds the rows behind its answer.';
  }
  return metaOf(frame).unrecorded
    ? 'The table does not record this, so there is nothing to export. The notice above says what it lacks.'
    : undefined;
}
