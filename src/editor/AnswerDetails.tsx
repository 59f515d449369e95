import { css } from '@emotion/css';
import { type DataFrame, DataFrameType, type DataQueryRequest, type GrafanaTheme2 } from '@grafana/data';
import { Box, Button, ClipboardButton, Stack, Text, useStyles2 } from '@grafana/ui';
import { type ReactNode, useState } from 'react';
import { Note } from '../controls/layout';
import { metaOf, respond } from '../query/ask';
import { looksLikeVariable } from '../query/literals';
import { allowsRawSql } from '../query/saved';
import type { AuditQuery } from '../types';
import type { Form } from './form';

interface Props {
  form: Form;
  /** The first frame of the last answer. */
  frame?: DataFrame;
  /** What that answer was asked with, which holds the panel's variables and ad hoc filters. */
  request?: DataQueryRequest;
  /** Further buttons. */
  children?: ReactNode;
}

/** What the last answer left out, which Explore and the variable and annotation pages do not show, and its SQL. */
export function AnswerDetails({ form, frame, request, children }: Props) {
  const { datasource, catalog, query, question, range, onChange } = form;
  const styles = useStyles2(getStyles);
  const [showSql, setShowSql] = useState(false);
  const [beforeSql, setBeforeSql] = useState<AuditQuery>();
  const { table, editable } = metaOf(frame);
  const [failure, setFailure] = useState<string>();
  const executed = frame?.meta?.executedQueryString;
  const raw =
    allowsRawSql(datasource.settings) && !question?.raw ? catalog.questions.find((other) => other.raw) : undefined;

  const editAsSql = async (queryType: string) => {
    const { frames, error } = await respond(
      datasource,
      { ...query, hide: false, purpose: 'editAsSql' },
      { ...request, targets: [], range }
    );
    const rawSql = metaOf(frames[0]).sql;
    setFailure(
      rawSql ? undefined : (error?.message ?? 'This question is not one statement, so it cannot be edited as SQL.')
    );
    if (!rawSql) {
      return;
    }
    const { refId, hide, key } = query;
    setBeforeSql(query);
    // The statement holds the filters' values, which a device may have chosen to look like variables.
    const literal = rawSql.match(/'[^']*'/g)?.some(looksLikeVariable) || undefined;
    const view = frame?.meta?.type === DataFrameType.TimeSeriesMulti ? 'series' : undefined;
    onChange({ refId, hide, key, datasource: query.datasource, queryType, view, rawSql, literal });
  };

  return (
    <Box display="flex" direction="column" gap={0.5} paddingY={0.5}>
      {frame?.meta?.notices?.map(({ text, severity }) => (
        <Note key={text} warning={severity !== 'info'}>
          {text}
        </Note>
      ))}
      {failure && <Note warning>{failure}</Note>}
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
        {raw && editable && (
          <Button variant="secondary" size="sm" icon="pen" onClick={() => void editAsSql(raw.name)}>
            Edit as SQL
          </Button>
        )}
        {question?.raw && beforeSql && (
          <Button variant="secondary" size="sm" icon="arrow-left" onClick={() => onChange(beforeSql)}>
            Back to the question
          </Button>
        )}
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
