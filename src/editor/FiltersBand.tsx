import { IconButton, Label, Stack, Text } from '@grafana/ui';
import { useMemo } from 'react';
import { fieldsFor, named, overlap, type Question } from '../catalog';
import { FilterList } from '../controls/FilterList';
import { Band, Problem } from '../controls/layout';
import { isLiteral, withFilters } from '../query/literals';
import { describeFilter } from '../query/parts';
import { asList } from '../query/saved';
import { suggester } from '../query/values';
import type { Form } from './form';

const ENDS = ['client.disconnected'];

export function FiltersBand({ form, question }: { form: Form; question: Question }) {
  const { datasource, range, catalog, query, problems, gapOf, onChange } = form;
  const suggest = useMemo(() => suggester(datasource, query.table, range), [datasource, query.table, range]);
  const fields = fieldsFor(catalog, question, 'filterFields');
  // A session's reason is that of its disconnect, which is not among the question's events.
  const events =
    overlap(named(fields, 'reason')?.events, question.events) || !named(fields, 'reason') ? question.events : ENDS;
  const filters = asList(query.filters);
  const adHoc = asList(query.adhocFilters);
  if (fields.length + filters.length + adHoc.length === 0) {
    return null;
  }

  return (
    <Band>
      <div role="group" aria-label="Filters">
        <Label>Filters</Label>
        <FilterList
          vocabulary={{
            fields,
            gapOf,
            suggest,
            catalog,
            events,
            isLiteral: (value) => isLiteral(query, value),
          }}
          filters={filters}
          problems={problems}
          onChange={(changed, entered) => onChange(withFilters(query, changed, entered))}
        />
      </div>
      {adHoc.map((filter, i) => (
        <div key={i}>
          <Stack alignItems="center">
            <Text variant="bodySmall">Ad hoc filter from the dashboard: {describeFilter(filter)}</Text>
            <IconButton
              name="trash-alt"
              tooltip={`Remove ad hoc filter ${i + 1}`}
              onClick={() => onChange({ ...query, adhocFilters: adHoc.filter((other) => other !== filter) })}
            />
          </Stack>
          <Problem text={problems[`adhocFilters[${i}]`]} />
        </div>
      ))}
    </Band>
  );
}
