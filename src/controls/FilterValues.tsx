import { getTemplateSrv } from '@grafana/runtime';
import { useMemo, useState } from 'react';
import { type Catalog, type Field, named, overlap } from '../catalog';
import { type Entry, holdsVariable } from '../query/literals';
import type { Suggest } from '../query/values';
import { PastedValues } from './PastedValues';
import { useResource } from './useResource';
import { ValueListBox } from './ValueListBox';
import { type Choice, ValuesInput } from './ValuesInput';

/** Where a filter's values come from. */
export interface ValueSources {
  catalog: Catalog;
  /** The events that are being filtered. */
  events: string[];
  suggest?: Suggest;
  /** Left out where no variable is expanded. */
  isLiteral?: (value: string) => boolean;
}

interface Props {
  label: string;
  name: string;
  op?: string;
  field?: Field;
  sources: ValueSources;
  values: string[];
  invalid: boolean;
  onChange: (values: string[], entered?: Entry) => void;
}

const TYPING_MS = 200;
const MOST_CHIPS = 30;
const REGEX_OPS = ['=~', '!~'];

function knownChoices(field: Field | undefined, { catalog, events }: ValueSources): Choice[] {
  const reasons = catalog.reasons.filter((reason) => overlap(reason.events, events));
  if (field?.name === 'reason') {
    return reasons.map((reason) => ({ text: reason.name, description: reason.meaning }));
  }
  if (field?.name === 'class') {
    // Connect results have a class only in a question about nothing else.
    const classed = reasons.filter((reason) => overlap(reason.events, field.events));
    return (classed.length > 0 ? classed : reasons).map((reason) => ({ text: reason.class }));
  }
  const ofEvents = field?.name === 'event' ? field.values?.filter((name) => events.includes(name)) : undefined;
  // A question about any event takes pings too, once they are named.
  return [...(ofEvents ?? []), ...(field?.values ?? [])].map((text) => ({
    text,
    description: named(catalog.findings, text)?.meaning,
  }));
}

function variableChoices(): Choice[] {
  return getTemplateSrv()
    .getVariables()
    .filter(({ type }) => type !== 'adhoc' && type !== 'datasource')
    .map(({ name }) => ({ text: `$${name}`, description: 'Dashboard variable', variable: true }));
}

/** Text that Grafana would expand is offered both ways. Grafana's own ${__names} are seldom what is meant. */
function typedChoices(typed: string, expands: boolean): Choice[] {
  if (!expands || !holdsVariable(typed)) {
    return typed ? [{ text: typed, description: 'As typed' }] : [];
  }
  const both = [
    { text: typed, description: 'As a variable', variable: true },
    { text: typed, description: 'As typed, not a variable' },
  ];
  return /\$\{?__/.test(typed) ? both.reverse() : both;
}

export function FilterValues({ label, name, op, field, sources, values, invalid, onChange }: Props) {
  const { suggest, events, isLiteral } = sources;
  const [search, setSearch] = useState<string>();
  const searchable =
    field && field.events?.length && !field.values && field.type !== 'time' && field.name !== 'payload';
  const load = useMemo(() => {
    // Any other field is searched on every event, so that a client that was never let in can still be picked.
    const ofEvents = name === 'reason' ? events : undefined;
    return suggest && searchable && search !== undefined
      ? async () => ({ name, ...(await suggest({ field: name, typed: search, events: ofEvents })) })
      : undefined;
  }, [suggest, searchable, search, name, events]);
  const { value: last, failure, loading } = useResource(load, TYPING_MS);
  const found = last?.name === name ? last : undefined;

  const offer = (typed: string): Array<Choice & { real?: boolean }> => {
    const known = knownChoices(field, sources);
    const real = found?.values.map((text) => ({ ...known.find((choice) => choice.text === text), text, real: true }));
    const listed = [...(isLiteral ? variableChoices() : []), ...(real ?? []), ...known].filter(({ text }) =>
      text.toLowerCase().includes(typed.toLowerCase())
    );
    const exact = listed.filter(({ text }) => text === typed && typed !== '');
    return [...exact, ...typedChoices(typed, Boolean(isLiteral)), ...listed];
  };

  // A list comes from elsewhere, so a $ in it is no variable.
  const takeList = (all: string[], listed: string[]) => onChange(all, { values: listed, literal: true });
  if (values.length > MOST_CHIPS) {
    const known = new Set(values);
    const takeEdited = (all: string[]) =>
      takeList(
        all,
        all.filter((value) => !known.has(value))
      );
    return <ValueListBox label={label} values={values} invalid={invalid} onChange={takeEdited} />;
  }
  return (
    <PastedValues values={values} byLineOnly={REGEX_OPS.includes(op ?? '') || name === 'payload'} onChange={takeList}>
      <ValuesInput
        aria-label={label}
        invalid={invalid}
        loading={loading}
        placeholder="Type or pick values, or paste a list"
        chosen={values.map((text) => ({ text, variable: isLiteral && !isLiteral(text) && holdsVariable(text) }))}
        offer={offer}
        footnote={
          failure ? `No suggestions: ${failure}` : found?.more ? 'There are more. Type to narrow the list.' : undefined
        }
        onSearch={setSearch}
        onAdd={({ text, variable, real }) =>
          onChange([...values, text], { values: [text], literal: !variable && Boolean(real || holdsVariable(text)) })
        }
        onKeep={onChange}
      />
    </PastedValues>
  );
}
