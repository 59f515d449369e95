import { css } from '@emotion/css';
import type { GrafanaTheme2 } from '@grafana/data';
import { Icon, Text, useStyles2 } from '@grafana/ui';
import { Choices } from './Choice';
import { byDashboard, counted, type Verdict } from './review';

export function Verdicts({ verdicts, isWrong, loading }: { verdicts: Verdict[]; isWrong: boolean; loading: boolean }) {
  const styles = useStyles2(getStyles);
  const alerts = verdicts.filter(({ dashboard }) => !dashboard);
  const panels = verdicts.filter(({ dashboard }) => dashboard);
  const summary = isWrong
    ? 'Nothing, until what is marked above is corrected.'
    : `${share(panels, 'panel')} and ${share(alerts, 'alert')} work on this table. The rest say what it does not record.`;
  return (
    <Choices title="What works">
      <div role="status">{loading ? 'Checking the mapping…' : summary}</div>
      {verdicts.length > 0 && (
        <div className={loading ? styles.stale : undefined}>
          {byDashboard(verdicts).map(([title, own]) => (
            <Group key={title} title={title} noun="panel" verdicts={own} />
          ))}
          <Group title="Alerts" noun="rule" verdicts={alerts} />
        </div>
      )}
    </Choices>
  );
}

const working = (verdicts: Verdict[]) => verdicts.filter(({ obstacle }) => !obstacle);

const share = (verdicts: Verdict[], noun: string) => `${working(verdicts).length} of ${counted(verdicts.length, noun)}`;

function Group({ title, noun, verdicts }: { title: string; noun: string; verdicts: Verdict[] }) {
  const styles = useStyles2(getStyles);
  const obstacles = [...new Set(verdicts.map(({ obstacle }) => obstacle))].sort();
  return (
    <details className={styles.group}>
      <summary>
        <span className={styles.title}>{title}</span>
        <span className={styles.bar} aria-hidden>
          <span style={{ width: `${(100 * working(verdicts).length) / verdicts.length}%` }} />
        </span>
        {share(verdicts, noun)}
      </summary>
      <ul>
        {obstacles.map((obstacle) => (
          <li key={obstacle}>
            <Icon name={obstacle ? 'times' : 'check'} className={obstacle ? styles.lacking : styles.working} />
            <div>
              {verdicts
                .filter((verdict) => verdict.obstacle === obstacle)
                .map((verdict) => verdict.title)
                .join(' · ')}
              <Text element="p" variant="bodySmall" color="secondary">
                {obstacle || 'These work.'}
              </Text>
            </div>
          </li>
        ))}
      </ul>
    </details>
  );
}

const getStyles = (theme: GrafanaTheme2) => ({
  stale: css({ filter: 'grayscale(1)' }),
  group: css({
    summary: { cursor: 'pointer', display: 'list-item', padding: theme.spacing(0.25, 0) },
    ul: { listStyle: 'none', margin: theme.spacing(0.5, 0, 1, 2) },
    li: { display: 'flex', gap: theme.spacing(1), marginBottom: theme.spacing(1), overflowWrap: 'anywhere' },
  }),
  title: css({ display: 'inline-block', width: theme.spacing(17.5) }),
  bar: css({
    display: 'inline-block',
    width: theme.spacing(10),
    height: theme.spacing(1),
    marginRight: theme.spacing(1.5),
    background: theme.colors.border.medium,
    span: { display: 'block', height: '100%', background: theme.colors.success.text },
  }),
  working: css({ color: theme.colors.success.text, flexShrink: 0, marginTop: 3 }),
  lacking: css({ color: theme.colors.text.secondary, flexShrink: 0, marginTop: 3 }),
});
