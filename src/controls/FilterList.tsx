import { Button, Stack } from '@grafana/ui';
import { named } from '../catalog';
import type { Entry } from '../query/literals';
import type { Filter, Problems } from '../types';
import { FilterRow, type Vocabulary } from './FilterRow';

interface Props {
  vocabulary: Vocabulary;
  filters: Filter[];
  problems: Problems;
  onChange: (filters: Filter[], entered?: Entry) => void;
}

export function FilterList({ vocabulary, filters, problems, onChange }: Props) {
  const firstField = (named(vocabulary.fields, 'clientid') ?? vocabulary.fields[0])?.name ?? '';
  return (
    <Stack direction="column" gap={0.5}>
      {filters.map((filter, i) => (
        <FilterRow
          key={i}
          label={`Filter ${i + 1}`}
          vocabulary={vocabulary}
          filter={filter}
          problem={problems[`filters[${i}]`]}
          onChange={(changed, entered) =>
            onChange(
              filters.map((other, j) => (j === i ? changed : other)),
              entered
            )
          }
          onRemove={() => onChange(filters.filter((_, j) => j !== i))}
        />
      ))}
      <div>
        <Button
          variant="secondary"
          icon="plus"
          onClick={() => onChange([...filters, { field: firstField, op: '=', values: [] }])}
        >
          Add filter
        </Button>
      </div>
    </Stack>
  );
}
