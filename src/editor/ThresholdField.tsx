import { Stack } from '@grafana/ui';
import type { Option } from '../catalog';
import { optionChoice } from '../controls/choices';
import { DraftInput } from '../controls/DraftInput';
import { Control } from '../controls/layout';
import { Picker } from '../controls/Picker';
import { readThreshold, savedThreshold, type Threshold } from '../query/threshold';
import type { Form } from './form';

export function ThresholdField({ form, option }: { form: Form; option: Option }) {
  const { query, problems, onChange } = form;
  const { op, value } = readThreshold(query[option.name]);
  const ops = option.choices ?? [];
  const opOrFirst = op || (ops[0] ?? '');

  const save = (next?: Threshold) => onChange(form.refit({ ...query, [option.name]: next && savedThreshold(next) }));
  const saveTyped = (text: string) => {
    // The help writes a test as "< 95%", so it may well be typed whole.
    const typed = readThreshold(text);
    save(text.trim() ? { op: typed.op || opOrFirst, value: typed.value } : undefined);
  };

  return (
    <Control label={option.title} help={option.meaning} problem={problems[option.name]}>
      {(input) => (
        <Stack gap={0.5}>
          <Picker
            aria-label={`${option.title} op`}
            width={9}
            placeholder="Op"
            options={ops.map((name) => optionChoice(option, name))}
            // The back end gives a value no op by default.
            value={value ? op : opOrFirst}
            onChange={(next) => save({ op: next, value })}
          />
          <DraftInput {...input} width={11} placeholder={option.default} value={value} onChange={saveTyped} />
        </Stack>
      )}
    </Control>
  );
}
