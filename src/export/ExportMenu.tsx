import type { DataQueryRequest } from '@grafana/data';
import { Button, Dropdown, Menu } from '@grafana/ui';
import type { Form } from '../editor/form';
import { exportLink } from '../resources';

const FORMATS = [
  { format: 'csv', label: 'CSV', description: "For spreadsheets. Text that one would run as a formula starts with '" },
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

/** request is the last one, which holds the panel's variables and ad hoc filters. */
export function ExportMenu({ form, request }: { form: Form; request?: DataQueryRequest }) {
  const { datasource, query, range, problems } = form;
  const menu = () => {
    const [asked] =
      datasource.interpolateVariablesInQueries?.([query], request?.scopedVars ?? {}, request?.filters) ?? [];
    const parameters = { query: JSON.stringify(asked), from: `${range.from.valueOf()}`, to: `${range.to.valueOf()}` };
    return (
      <Menu>
        <Menu.Group label="Every row of the time range, as a zip">
          {FORMATS.map(({ format, ...item }) => (
            <Menu.Item
              key={format}
              {...item}
              onClick={() => download(exportLink(datasource.uid), { ...parameters, format })}
            />
          ))}
        </Menu.Group>
      </Menu>
    );
  };
  return (
    <Dropdown overlay={menu}>
      <Button variant="secondary" size="sm" icon="download-alt" disabled={Object.values(problems).some(Boolean)}>
        Export
      </Button>
    </Dropdown>
  );
}
