import { Box, Button, Combobox, InlineField, InlineFieldRow, Text } from '@grafana/ui';
import { useId } from 'react';
import { type Catalog, findField, occursIn, type Table } from '../catalog';
import { asList } from '../interpolate';
import type { AuditQuery } from '../types';
import { groupableChoices, LABEL_WIDTH, nameChoice, termChoice } from './choices';
import { FilterRow } from './FilterRow';
import { OptionField } from './OptionField';
import { ValuesInput } from './ValuesInput';

interface Props {
  catalog: Catalog;
  tables: Table[];
  query: AuditQuery;
  onChange: (changes: Partial<AuditQuery>) => void;
}

function named<T extends { name: string }>(choices: T[] | undefined, name: string | undefined): T | undefined {
  return choices?.find((choice) => choice.name.toLowerCase() === name?.trim().toLowerCase());
}

export function QueryForm({ catalog, tables, query, onChange }: Props) {
  const id = useId();
  const question = named(catalog.questions, query.queryType);
  const viewName = query.view || question?.views[0]?.name;
  const measureName = query.measure || question?.measures[0]?.name;
  const view = named(question?.views, viewName);
  const isRatio = named(question?.measures, measureName)?.ratio;
  const options = question?.options.filter((o) => view && o.views.includes(view.name) && (isRatio || !o.ratioOnly));
  const filters = asList(query.filters);

  const changeQuestion = (queryType: string) => {
    const next = named(catalog.questions, queryType);
    const applies = (name: string) => {
      const field = findField(catalog, name);
      return !field || occursIn(next, field);
    };
    onChange({
      queryType,
      view: named(next?.views, query.view)?.name,
      measure: named(next?.measures, query.measure)?.name,
      groupBy: query.groupBy && asList(query.groupBy).filter(applies),
    });
  };

  return (
    <div>
      <InlineFieldRow>
        <InlineField label="Question" labelWidth={LABEL_WIDTH}>
          <Combobox
            id={`${id}-question`}
            width={28}
            options={catalog.questions.map((choice) => ({ ...termChoice(choice), label: choice.title }))}
            value={question?.name ?? query.queryType ?? null}
            onChange={(choice) => changeQuestion(choice.value)}
          />
        </InlineField>
        <InlineField label="View" labelWidth={LABEL_WIDTH}>
          <Combobox
            id={`${id}-view`}
            width={14}
            options={question?.views.map((choice) => nameChoice(choice.name)) ?? []}
            value={viewName ?? null}
            onChange={(choice) => onChange({ view: choice.value })}
          />
        </InlineField>
        <InlineField label="Table" labelWidth={LABEL_WIDTH}>
          <Combobox
            id={`${id}-table`}
            width={32}
            isClearable
            createCustomValue
            placeholder="default"
            options={tables.map((table) => termChoice({ name: table.name, meaning: `${table.layout} layout` }))}
            value={query.table || null}
            onChange={(choice) => onChange({ table: choice?.value })}
          />
        </InlineField>
      </InlineFieldRow>
      <Box paddingX={1} paddingBottom={1}>
        <Text variant="bodySmall" color="secondary">
          {question?.meaning ?? 'Choose a question.'}
        </Text>
      </Box>

      {view?.aggregates && (
        <InlineFieldRow>
          <InlineField label="Measure" labelWidth={LABEL_WIDTH}>
            <Combobox
              id={`${id}-measure`}
              width={28}
              options={question?.measures.map(termChoice) ?? []}
              value={measureName ?? null}
              onChange={(choice) => onChange({ measure: choice.value })}
            />
          </InlineField>
          <InlineField label="Group by" labelWidth={LABEL_WIDTH}>
            <ValuesInput
              id={`${id}-groups`}
              placeholder="nothing"
              suggestions={groupableChoices(catalog)}
              values={asList(query.groupBy)}
              onChange={(groupBy) => onChange({ groupBy })}
            />
          </InlineField>
        </InlineFieldRow>
      )}

      {filters.map((filter, i) => (
        <FilterRow
          key={i}
          catalog={catalog}
          question={question}
          filter={filter}
          position={i + 1}
          onChange={(changed) => onChange({ filters: filters.map((other, j) => (j === i ? changed : other)) })}
          onRemove={() => onChange({ filters: filters.filter((_, j) => j !== i) })}
        />
      ))}

      <InlineFieldRow>
        <Box marginRight={0.5} marginBottom={0.5}>
          <Button
            variant="secondary"
            icon="plus"
            onClick={() => onChange({ filters: [...filters, { field: 'clientid', op: '=', values: [] }] })}
          >
            Add filter
          </Button>
        </Box>
        {options?.map((option) => (
          <OptionField
            key={option.name}
            catalog={catalog}
            option={option}
            value={query[option.name]}
            onChange={(value) => onChange({ [option.name]: value })}
          />
        ))}
      </InlineFieldRow>
    </div>
  );
}
