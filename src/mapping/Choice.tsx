import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { type ComboboxOption, Label, Text, useStyles2 } from '@grafana/ui';
import { type ReactNode, useId } from 'react';
import { Problem } from '../controls/layout';
import { Picker } from '../controls/Picker';
import type { Mapping } from '../types';
import type { Offer, Review } from './review';

export interface ChoicesProps {
  offer: Offer;
  mapping: Mapping;
  review?: Review;
  onChange: (mapping: Mapping) => void;
}

export const CHOICE_WIDTH = 30;

export function Choices({ title, children }: { title: string; children: ReactNode }) {
  const styles = useStyles2(getStyles);
  return (
    <div className={styles.list} role="group" aria-label={title}>
      <Text element="h3" variant="h5">
        {title}
      </Text>
      {children}
    </div>
  );
}

interface Props {
  label: string;
  options: ComboboxOption[];
  value: string | undefined;
  placeholder: string;
  problem?: string;
  /** What the choice means or does. */
  remark: string;
  onChange: (value: string) => void;
}

/** One line of a mapping. */
export function Choice({ label, problem, remark, ...picker }: Props) {
  const id = useId();
  const styles = useStyles2(getStyles);
  return (
    <div className={styles.row} role="group" aria-label={label}>
      <Label htmlFor={id} className={styles.label}>
        {label}
      </Label>
      <div>
        <Picker {...picker} id={id} width={CHOICE_WIDTH} isClearable invalid={Boolean(problem)} />
      </div>
      <div className={styles.remark}>
        <Problem text={problem} />
        {!problem && (
          <Text variant="bodySmall" color="secondary">
            {remark}
          </Text>
        )}
      </div>
    </div>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  list: css({ display: 'flex', flexDirection: 'column', gap: theme.spacing(1) }),
  row: css({ display: 'flex', flexWrap: 'wrap', alignItems: 'center', gap: theme.spacing(0.5, 1.5) }),
  label: css({ width: theme.spacing(18), margin: 0, overflowWrap: 'anywhere', whiteSpace: 'pre-wrap' }),
  remark: css({ flex: `1 1 ${theme.spacing(28)}`, minWidth: 0, lineHeight: theme.typography.bodySmall.lineHeight }),
});
