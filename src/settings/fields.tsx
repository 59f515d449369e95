// The kinds of control on the settings page. What is typed is saved as it is.
import { css } from '@emotion/css';
import type { DataSourcePluginOptionsEditorProps } from '@grafana/data';
import { Box, Divider, Field, Input, SecretInput, SecretTextArea, Stack, Switch, Text } from '@grafana/ui';
import type { FormEvent, ReactNode } from 'react';
import { wholeNumberProblem } from '../query/wholeNumber';
import { asText, isOn } from '../query/saved';
import type { Secrets, Settings } from '../types';
import { useProblems } from './useProblems';

export type Page = DataSourcePluginOptionsEditorProps<Settings, Secrets>;

export const WIDTH = 56;

export function set({ options, onOptionsChange }: Page, changes: Partial<Settings>) {
  onOptionsChange({ ...options, jsonData: { ...options.jsonData, ...changes } });
}

// Grafana's boxes keep their width on a narrower screen.
const fittingStyle = css({ 'div, textarea': { maxWidth: '100%' } });

export function Section({ title, description, children }: { title: string; description: string; children: ReactNode }) {
  return (
    <Box element="section" maxWidth={96}>
      <Divider />
      <Box marginBottom={2}>
        <Stack direction="column" gap={0.5}>
          <Text element="h2" variant="h3">
            {title}
          </Text>
          <Text color="secondary">{description}</Text>
        </Stack>
      </Box>
      <div className={fittingStyle}>{children}</div>
    </Box>
  );
}

const remarkStyle = css({ marginTop: -8, marginBottom: 16, ':empty': { display: 'none' } });

/** Stands close under the setting that it is about. */
export function Remark({ children }: { children: ReactNode }) {
  return <div className={remarkStyle}>{children}</div>;
}

interface Props<Name> {
  page: Page;
  name: Name;
  label: string;
  description: string;
}

interface TextProps extends Props<keyof Settings> {
  placeholder?: string;
  problem?: string;
  width?: number;
}

export function TextSetting({ page, name, label, description, problem, width = WIDTH, ...input }: TextProps) {
  return (
    <Field label={label} description={description} invalid={Boolean(problem)} error={problem}>
      <Input
        {...input}
        id={`emqx-audit-${name}`}
        width={width}
        autoComplete="off"
        value={asText(page.options.jsonData[name])}
        onChange={(event) => set(page, { [name]: event.currentTarget.value })}
      />
    </Field>
  );
}

export function NumberSetting({ least, most, ...props }: TextProps & { least?: number; most?: number }) {
  const problem = wholeNumberProblem(asText(props.page.options.jsonData[props.name]), most, least);
  return <TextSetting {...props} width={20} problem={problem} />;
}

export function DurationSetting(props: TextProps) {
  const problems = useProblems(props.page.options, props.name);
  return <TextSetting {...props} width={20} problem={problems[props.name]} />;
}

export function SwitchSetting({ page, name, label, description }: Props<keyof Settings>) {
  return (
    <Field label={label} description={description}>
      <Switch
        id={`emqx-audit-${name}`}
        value={isOn(page.options.jsonData[name])}
        onChange={(event) => set(page, { [name]: event.currentTarget.checked })}
      />
    </Field>
  );
}

function secretInput({ options, onOptionsChange }: Page, name: keyof Secrets) {
  const withValue = (value: string) => ({ ...options, secureJsonData: { ...options.secureJsonData, [name]: value } });
  return {
    id: `emqx-audit-${name}`,
    isConfigured: Boolean(options.secureJsonFields[name]),
    value: options.secureJsonData?.[name] ?? '',
    onChange: (event: FormEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onOptionsChange(withValue(event.currentTarget.value)),
    onReset: () =>
      onOptionsChange({ ...withValue(''), secureJsonFields: { ...options.secureJsonFields, [name]: false } }),
  };
}

export function PasswordSetting({ page, name, label, description }: Props<keyof Secrets>) {
  return (
    <Field label={label} description={description}>
      <SecretInput {...secretInput(page, name)} width={WIDTH} autoComplete="new-password" />
    </Field>
  );
}

export function PemSetting({ page, name, label, description, holds }: Props<keyof Secrets> & { holds: string }) {
  const input = secretInput(page, name);
  const begin = `-----BEGIN ${holds}-----`;
  const isPem = new RegExp(`-----BEGIN [A-Z ]*${holds}-----[^]+-----END `).test(input.value);
  return (
    <Field
      label={label}
      description={description}
      invalid={input.value.trim() !== '' && !isPem}
      error={`Paste the whole PEM file, from ${begin} to its END line.`}
    >
      <SecretTextArea {...input} cols={WIDTH} rows={3} placeholder={begin} />
    </Field>
  );
}
