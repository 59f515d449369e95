import type { SceneQueryRunner } from '@grafana/scenes';
import { Icon, PanelChrome, Tooltip } from '@grafana/ui';

/** An answer's notices, in its panel's header, where Grafana has them. */
export function Notices({ runner }: { runner: SceneQueryRunner }) {
  const notices = runner.useState().data?.series.flatMap((frame) => frame.meta?.notices ?? []) ?? [];
  const text = [...new Set(notices.map((notice) => notice.text))].join(' ');
  const icon = notices.some(({ severity }) => severity !== 'info') ? 'exclamation-triangle' : 'comment-alt';
  return text ? (
    <Tooltip content={text}>
      <PanelChrome.TitleItem>
        <Icon name={icon} aria-label={text} />
      </PanelChrome.TitleItem>
    </Tooltip>
  ) : null;
}
