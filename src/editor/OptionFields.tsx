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
  // It stays open, so that a box does not vanish as someone clears it.
  if (!isOpen && FOLDED.some((name) => asText(query[name]))) {
    setOpen(true);
  }
  const isFolded = !isOpen && (hasView(query, 'logs') || !inPanel) && FOLDED.every((name) => named(options, name));
  return (
    <>
      {options
        .filter(({ name }) => !isFolded || !FOLDED.includes(name))
        .map((option) => (
          <OptionField key={option.name} form={form} option={option} />
        ))}
      {isFolded && (
        <Button
          variant="secondary"
          fill="text"
          icon="angle-right"
          className={besideInputs}
          onClick={() => setOpen(true)}
        >
          More options
        </Button>
      )}
    </>
  );
}
