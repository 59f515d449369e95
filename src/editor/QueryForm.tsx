import { FiltersBand } from './FiltersBand';
import type { Form } from './form';
import { QuestionBand } from './QuestionBand';
import { ShapeBand } from './ShapeBand';
import { SqlBand } from './SqlBand';

export function QueryForm({ form, forMarks }: { form: Form; forMarks?: boolean }) {
  const { question } = form;
  return (
    <>
      <QuestionBand form={form} forMarks={forMarks} />
      {question?.options?.map(
        (option) => option.kind === 'sql' && <SqlBand key={option.name} form={form} option={option} />
      )}
      {question && <FiltersBand form={form} question={question} />}
      {question && <ShapeBand form={form} question={question} />}
    </>
  );
}
