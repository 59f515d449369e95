import { css } from '@emotion/css';
import type { DataFrame, DataQueryRequest, GrafanaTheme2 } from '@grafana/data';
import { Box, Button, ClipboardButton, Stack, Text, useStyles2 } from '@grafana/ui';
import { type ReactNode, useState } from 'react';
import { Failure, Note } from '../controls/layout';
import { metaOf } from '../query/ask';
import { EditAsSql } from './EditAsSql';
import type { Form } from './form';
import { StrayKeys } from './StrayKeys';

interface Props {
  form: Form;
  /** The first frame of the last answer. */
  frame?: DataFrame;
  /** What that answer was asked with, which holds the panel's variables and ad hoc filters. */
  request?: DataQueryRequest;
  /** An error that is about no one control, on a page where Grafana does not show it. */
  failure?: { reason: string; retry: () => void };
  /** Further buttons. */
  children?: ReactNode;
}

/** What the last answer left out, which Explore and the variable and annotation pages do not show, and its SQL. */
export function AnswerDetails({ form, frame, request, failure, children }: Props) {
  const styles = useStyles2(getStyles);
  const [showSql, setShowSql] = useState(false);
  const { table } = metaOf(frame);
  const executed = frame?.meta?.executedQueryString;

  return (
    <Box display="flex" direction="column" gap={0.5} paddingY={0.5}>
      {failure && <Failure title="The query failed" severity="error" {...failure} />}
      <StrayKeys form={form} />
      {frame?.meta?.notices?.map(({ text, severity }) => (
        <Note key={text} warning={severity !== 'info'}>
          {text}
        </Note>
      ))}
      <Stack alignItems="center" wrap="wrap">
        {children}
        {executed && (
          <Button
            variant="secondary"
            size="sm"
            icon={showSql ? 'angle-up' : 'angle-down'}
            aria-expanded={showSql}
            onClick={() => setShowSql(!showSql)}
          >
            {showSql ? 'Hide SQL' : 'Show SQL'}
          </Button>
        )}
        {executed && showSql && (
          <ClipboardButton variant="secondary" size="sm" icon="copy" getText={() => executed}>
            Copy
          </ClipboardButton>
        )}
        <EditAsSql form={form} frame={frame} request={request} />
        {table && (
          <Text variant="bodySmall" color="secondary">
            Read from {table}
          </Text>
        )}
      </Stack>
      {executed && showSql && (
        <pre className={styles.sql} tabIndex={0} role="region" aria-label="The SQL that ran">
          {executed}
        </pre>
      )}
    </Box>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  sql: css({
    margin: 0,
    maxHeight: theme.spacing(40),
    overflow: 'auto',
    whiteSpace: 'pre-wrap',
    wordBreak: 'normal',
    fontSize: theme.typography.bodySmall.fontSize,
  }),
});
