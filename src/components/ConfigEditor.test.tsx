import type { DataSourceSettings } from '@grafana/data';
import { render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { useState } from 'react';
import type { Secrets, Settings } from '../types';
import { ConfigEditor } from './ConfigEditor';

function edit(initial: object) {
  const saved = jest.fn();
  function Page() {
    const [options, setOptions] = useState(initial as DataSourceSettings<Settings, Secrets>);
    saved(options);
    return <ConfigEditor options={options} onOptionsChange={setOptions} />;
  }
  render(<Page />);
  return () => saved.mock.lastCall[0];
}

test('settings are saved under their public names, and secrets apart', async () => {
  const options = edit({ jsonData: { lateSeconds: 5 }, secureJsonFields: {} });
  await userEvent.type(screen.getByLabelText(/^Host/), 'db:4003');
  await userEvent.type(screen.getByLabelText(/^User/), 'reader');
  await userEvent.type(screen.getByLabelText('Password'), 'secret');
  await userEvent.type(screen.getByLabelText(/^CA certificate/), 'PEM');
  await userEvent.type(screen.getByLabelText(/^Timeout/), '30');
  await userEvent.click(screen.getByRole('radio', { name: 'Require' }));

  expect(options().jsonData).toEqual({
    lateSeconds: 5,
    host: 'db:4003',
    user: 'reader',
    timeoutSeconds: '30',
    tlsMode: 'require',
  });
  expect(options().secureJsonData).toEqual({ password: 'secret', tlsCACert: 'PEM' });
});

test('a saved password can be reset', async () => {
  const options = edit({ jsonData: {}, secureJsonFields: { password: true } });
  expect(screen.getByLabelText('Password')).toBeDisabled();
  await userEvent.click(screen.getByRole('button', { name: 'Reset' }));
  expect(options()).toMatchObject({ secureJsonFields: { password: false }, secureJsonData: { password: '' } });
});
