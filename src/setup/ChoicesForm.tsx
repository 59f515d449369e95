import { Field, Input, RadioButtonGroup, Switch } from '@grafana/ui';
import type { Choices } from './plan';

const BROKERS = [
  { value: 'cloud', label: 'EMQX Cloud' },
  { value: 'selfHosted', label: 'Self-hosted' },
];

interface Props {
  choices: Choices;
  problems: Partial<Choices>;
  onChange: (choices: Choices) => void;
}

export function ChoicesForm({ choices, problems, onChange }: Props) {
  const keepsPayloads = choices.keepPayloads !== '';
  const text = (name: keyof Choices, label: string, description: string, placeholder: string, width: number) => (
    <Field label={label} description={description} invalid={Boolean(problems[name])} error={problems[name]}>
      <Input
        id={`emqx-audit-setup-${name}`}
        width={width}
        placeholder={placeholder}
        value={choices[name]}
        onChange={(event) => onChange({ ...choices, [name]: event.currentTarget.value })}
      />
    </Field>
  );
  return (
    <div>
      <Field label="Broker" description="These choices shape the steps below. They are not saved.">
        <RadioButtonGroup
          aria-label="Broker"
          options={BROKERS}
          value={choices.broker}
          onChange={(broker) => onChange({ ...choices, broker })}
        />
      </Field>
      {text(
        'topics',
        'Topics',
        'The topic filters whose messages are recorded, with commas between. # is every topic that does not start with $.',
        '#',
        40
      )}
      {text('retentionDays', 'Retention', 'How long the table keeps a row: days, or a length such as 2w.', '7', 20)}
      <Field label="Keep payloads" description="Payloads are large and may be private. Their size is always recorded.">
        <Switch
          id="emqx-audit-setup-payloads"
          value={keepsPayloads}
          onChange={() => onChange({ ...choices, keepPayloads: keepsPayloads ? '' : 'true', payloadBytes: '' })}
        />
      </Field>
      {keepsPayloads && text('payloadBytes', 'Payload bytes', 'How much of the start of each is kept.', '256', 20)}
    </div>
  );
}
