import type { DataFrame, PanelData } from '@grafana/data';
import { Button, Dropdown, Menu } from '@grafana/ui';
import type { Form } from '../editor/form';
import { metaOf } from '../query/ask';
import { askedOf } from '../query/asked';
import { exportLink } from '../resources';
import { refusalOf } from './refusal';

const FORMATS = [
  { format: 'csv', label: 'CSV', description: "For spreadsheets. A ' goes before text that looks like a formula" },
  { format: 'ndjson', label: 'NDJSON', description: 'Exact, for programs' },
];

/** Posts a form, since a long list of ids fits in no address. A download closes its tab, and a refusal stays there to be read. */
function download(action: string, parameters: Record<string, string>) {
  const form = Object.assign(document.createElement('form'), { action, method: 'post', target: '_blank' });
  for (const [name, value] of Object.entries(parameters)) {
    form.append(Object.assign(document.createElement('input'), { type: 'hidden', name, value }));
  }
  document.body.append(form);
  form.submit();
  form.remove();
}

interface Props {
  form: Form;
  data?: PanelData;
  /** The first frame of this query's answer. */
  frame?: DataFrame;
}

export function ExportMenu({ form, data, frame }: Props) {
  const refusal = refusalOf(form, data, frame);
  const button = (
    <Button variant="secondary" size="sm" icon="download-alt" disabled={Boolean(refusal)} tooltip={refusal}>
      Export
    </Button>
  );
  if (refusal || !data) {
    return button;
  }

  const exportAs = (format: string) => {
    // Grafana sends an alert's query, or one beside an expression, by itself.
    const { query, from, to } = metaOf(frame).asked ?? askedOf(form.query, data.request ?? { range: data.timeRange });
    download(exportLink(form.datasource.uid), { query: JSON.stringify(query), from: `${from}`, to: `${to}`, format });
  };
  const menu = (
    <Menu>
      <Menu.Group label="Every row behind this answer, as a zip">
        {FORMATS.map(({ format, ...item }) => (
          <Menu.Item key={format} {...item} onClick={() => exportAs(format)} />
        ))}
      </Menu.Group>
    </Menu>
  );
  return <Dropdown overlay={menu}>{button}</Dropdown>;
}
