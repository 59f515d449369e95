import { config } from '@grafana/runtime';
import { Field, RadioButtonGroup } from '@grafana/ui';
import { Note } from '../controls/layout';
import { asText, isOn } from '../query/saved';
import { type Page, PasswordSetting, PemSetting, Section, set, SwitchSetting, TextSetting, Remark } from './fields';
import { readHost, splitPassword } from './host';

const TLS_MODES = [
  { value: 'verify-full', label: 'Verify', meaning: 'Encrypts, and checks the certificate and the host name.' },
  { value: 'require', label: 'Require', meaning: 'Encrypts, but accepts any certificate.' },
  {
    value: 'disable',
    label: 'Disable',
    meaning: 'Sends everything, the password too, in plain text. EMQX Tables refuses this.',
  },
];

export function ConnectionSections({ page }: { page: Page }) {
  const { options, onOptionsChange } = page;
  const { jsonData } = options;
  const typed = asText(jsonData.host);
  const host = readHost(typed);
  const tlsMode = asText(jsonData.tlsMode).trim().toLowerCase() || 'verify-full';
  const mode = TLS_MODES.find(({ value }) => value === tlsMode);

  const movePassword = () => {
    const parts = splitPassword(typed);
    if (parts) {
      onOptionsChange({
        ...options,
        jsonData: { ...jsonData, host: parts.host },
        secureJsonData: { ...options.secureJsonData, password: parts.password },
        secureJsonFields: { ...options.secureJsonFields, password: false },
      });
    }
  };

  return (
    <>
      <Section
        title="Connection"
        description="In the EMQX Cloud console, open the EMQX Tables deployment, then Overview, then Connection Info."
      >
        <TextSetting
          page={page}
          name="host"
          label="Host"
          description="The PostgreSQL endpoint, as a name, name:port or URL. The port is 4003 unless you give one."
          placeholder="name:4003"
          problem={typed.trim() && !host ? 'Write it as name, name:port, [IPv6 address]:port or a URL.' : undefined}
          onBlur={movePassword}
        />
        {host && (
          <Remark>
            <Note warning={Boolean(host.warning)}>{host.warning ?? `Connects to ${host.address}.`}</Note>
          </Remark>
        )}
        <TextSetting
          page={page}
          name="database"
          label="Database"
          description="The one named in the broker's connector, under Data Integration."
          placeholder={host?.database || 'public'}
        />
        {(config.secureSocksDSProxyEnabled || isOn(jsonData.enableSecureSocksProxy)) && (
          <SwitchSetting
            page={page}
            name="enableSecureSocksProxy"
            label="Secure SOCKS proxy"
            description="Reach the database through Grafana's proxy (private data source connect)."
          />
        )}
      </Section>

      <Section
        title="Login"
        description="Create a user on the deployment's user management page. Older deployments have one login, under Connection Info."
      >
        <TextSetting
          page={page}
          name="user"
          label="User"
          description="It needs to read the audit tables, and nothing else."
          placeholder={host?.user}
        />
        <PasswordSetting
          page={page}
          name="password"
          label="Password"
          description="Grafana stores it encrypted, and never shows it again."
        />
      </Section>

      <Section title="TLS" description="The connection never falls back to a weaker mode.">
        <Field
          label="Mode"
          description={mode?.meaning}
          invalid={!mode}
          error={`There is no mode "${tlsMode}". Choose one.`}
        >
          <RadioButtonGroup
            aria-label="TLS mode"
            options={TLS_MODES}
            value={tlsMode}
            onChange={(value) => set(page, { tlsMode: value })}
          />
        </Field>
        {tlsMode === 'verify-full' && (
          <PemSetting
            page={page}
            name="tlsCACert"
            label="CA certificate"
            description="Only if a private CA signed the server's certificate."
            holds="CERTIFICATE"
          />
        )}
        {tlsMode !== 'disable' && (
          <>
            <PemSetting
              page={page}
              name="tlsClientCert"
              label="Client certificate"
              description="Only if the server asks for one."
              holds="CERTIFICATE"
            />
            <PemSetting
              page={page}
              name="tlsClientKey"
              label="Client key"
              description="The key of that certificate, without a passphrase."
              holds="PRIVATE KEY"
            />
          </>
        )}
      </Section>
    </>
  );
}
