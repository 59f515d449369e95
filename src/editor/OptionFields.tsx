import { css } from '@emotion/css';
import { Button } from '@grafana/ui';
import { useState } from 'react';
import { named, type Option } from '../catalog';
import { asText, hasView } from '../query/saved';
import type { Form } from './form';
import { OptionField } from './OptionField';

const FOLDED = ['order', 'show'];

const besideInputs = css({ alignSelf: 'flex-end' });

/**
 * A newcomer starts at logs in Explore, and at rows in an annotation. Grafana sorts both by itself, so there Order and
 * Show too share one button until either is wanted.
 */
export function OptionFields({ form, options }: { form: Form; options: Option[] }) {
  const { query, inPanel } = form;
  const [isOpen, setOpen] = useState(false);
  const isSet = FOLDED.some((name) => asText(query[name]));
  // It stays open, so that a box does not vanish as someone clears it.
  if (isSet && !isOpen) {
    setOpen(true);
  }
  const folds = (hasView(query, 'logs') || !inPanel) && FOLDED.every((name) => named(options, name));
  const further = options.filter(({ name }) => folds && FOLDED.includes(name));
  const field = (option: Option) => <OptionField key={option.name} form={form} option={option} />;
  return (
    <>
      {options.filter((option) => !further.includes(option)).map(field)}
      {isOpen && further.map(field)}
      {folds && !isSet && (
        <Button
          variant="secondary"
          fill="text"
          icon={isOpen ? 'angle-left' : 'angle-right'}
          className={besideInputs}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          {isOpen ? 'Fewer options' : 'More options'}
        </Button>
      )}
    </>
  );
}
