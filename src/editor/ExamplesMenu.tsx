import { css } from '@emotion/css';
import { Button, Dropdown, Menu } from '@grafana/ui';
import { EXAMPLES } from '../query/examples';
import type { Changes } from '../types';

// In one column the list would be taller than a screen. The menu may open above or below, so it takes under half.
const scrolling = css({ width: 'min(1180px, 92vw)', maxHeight: '48vh', overflowY: 'auto' });
const inColumns = css({ columnWidth: 280, columnGap: 0, '> *': { breakInside: 'avoid' } });

export function ExamplesMenu({ onChoose }: { onChoose: (query: Changes) => void }) {
  const menu = (
    <Menu>
      <div className={scrolling}>
        <div className={inColumns}>
          {Object.entries(EXAMPLES).map(([topic, examples]) => (
            <Menu.Group key={topic} label={topic}>
              {examples.map(({ title, query }) => (
                <Menu.Item key={title} label={title} onClick={() => onChoose(query)} />
              ))}
            </Menu.Group>
          ))}
        </div>
      </div>
    </Menu>
  );
  return (
    <Dropdown overlay={menu}>
      <Button variant="secondary" size="sm" icon="book-open">
        Examples
      </Button>
    </Dropdown>
  );
}
