import type { DataSourcePluginOptionsEditorProps } from '@grafana/data';
import { Field, FieldSet, Input, RadioButtonGroup, SecretInput, SecretTextArea } from '@grafana/ui';
import type { FormEvent } from 'react';
import type { Secrets, Settings } from '../types';

const WIDTH = 56;

const TLS_MODES = [
  { value: 'verify-full', label: 'Verify', description: 'Encrypt, and check the certificate and the host name.' },
  { value: 'require', label: 'Require', description: 'Encrypt, but accept any certificate.' },
  { value: 'disable', label: 'Disable', description: 'Send everything, the password included, in plain text.' },
];

export function ConfigEditor({ options, onOptionsChange }: DataSourcePluginOptionsEditorProps<Settings, Secrets>) {
  const { jsonData, secureJsonData, secureJsonFields } = options;
  const tlsMode = jsonData.tlsMode?.trim().toLowerCase() || 'verify-full';
  const set = (changes: Partial<Settings>) => onOptionsChange({ ...options, jsonData: { ...jsonData, ...changes } });

  // What is typed is saved as it is. The back end checks it, and Save & test names what is wrong.
  const setting = (key: keyof Settings, label: string, placeholder: string, description: string) => (
    <Field label={label} description={description}>
      <Input
        id={`emqx-audit-${key}`}
        width={WIDTH}
        placeholder={placeholder}
        value={String(jsonData[key] ?? '')}
        onChange={(event) => set({ [key]: event.currentTarget.value })}
      />
    </Field>
  );

  const secret = (key: keyof Secrets) => {
    const update = (value: string) => ({ ...options, secureJsonData: { ...secureJsonData, [key]: value } });
    return {
      id: `emqx-audit-${key}`,
      isConfigured: Boolean(secureJsonFields[key]),
      value: secureJsonData?.[key] ?? '',
      onChange: (event: FormEvent<HTMLInputElement | HTMLTextAreaElement>) =>
        onOptionsChange(update(event.currentTarget.value)),
      onReset: () => onOptionsChange({ ...update(''), secureJsonFields: { ...secureJsonFields, [key]: false } }),
    };
  };

  const pem = (key: keyof Secrets, label: string, description: string) => (
    <Field label={label} description={description}>
      <SecretTextArea {...secret(key)} cols={WIDTH} rows={3} placeholder="-----BEGIN ..." />
    </Field>
  );

  return (
    <>
      <FieldSet label="Connection">
        {setting(
          'host',
          'Host',
          'name:4003',
          "From Connection Info on the deployment's Overview page. A URL works too."
        )}
        {setting('database', 'Database', 'public', 'The database that the broker writes to.')}
        {setting('user', 'User', '', 'A user that may read the audit tables. It needs no other rights.')}
        <Field label="Password">
          <SecretInput {...secret('password')} width={WIDTH} autoComplete="new-password" />
        </Field>
      </FieldSet>

      <FieldSet label="TLS">
        <Field label="Mode" description="The connection never falls back to a weaker mode.">
          <RadioButtonGroup options={TLS_MODES} value={tlsMode} onChange={(mode) => set({ tlsMode: mode })} />
        </Field>
        {tlsMode === 'verify-full' && pem('tlsCACert', 'CA certificate', 'Only if no public CA signed the server.')}
        {tlsMode !== 'disable' && pem('tlsClientCert', 'Client certificate', 'Only if the server asks for one.')}
        {tlsMode !== 'disable' && pem('tlsClientKey', 'Client key', 'The key of the client certificate.')}
      </FieldSet>

      <FieldSet label="Questions">
        {setting('table', 'Table', 'automatic', 'The table for queries that name none.')}
        {setting('timeoutSeconds', 'Timeout', '60', 'Seconds for one question, waiting included.')}
        {setting(
          'maxConnections',
          'Connections',
          '4',
          "Keep this low: the database is also taking the broker's writes."
        )}
        {setting('rowLimit', 'Row limit', '10000', 'The most rows or groups in one answer.')}
        {setting('payloadLength', 'Payload length', '0', 'Characters of a payload that viewers may see and search.')}
      </FieldSet>
    </>
  );
}
