import { Button, Stack } from '@grafana/ui';
import { named } from '../catalog';
import { Problem } from '../controls/layout';
import { allOptions } from '../query/parts';
import type { Form } from './form';

const CONTROLS = ['queryType', 'view', 'table', 'measure', 'groupBy'];

/** The keys that the back end has refused and that no control shows, as in a query that was written by hand. */
export function StrayKeys({ form: { catalog, query, problems, onChange } }: { form: Form }) {
  const stray = Object.keys(query).filter(
    (key) => Object.hasOwn(problems, key) && !CONTROLS.includes(key) && !named(allOptions(catalog), key)
  );
  return stray.map((key) => {
    const { [key]: _removed, ...rest } = query;
    return (
      <Stack key={key} alignItems="center">
        <Problem text={problems[key]} />
        <Button variant="secondary" size="sm" onClick={() => onChange({ ...rest, refId: query.refId })}>
          Remove {key}
        </Button>
      </Stack>
    );
  });
}
