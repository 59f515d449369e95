import { isFetchError } from '@grafana/runtime';
import { Field, Input } from '@grafana/ui';
import { useEffect, useMemo, useRef, useState } from 'react';
import { Note } from '../controls/layout';
import { describeFailure, useResource } from '../controls/useResource';
import { asText } from '../query/saved';
import { parseConnection } from '../resources';
import { type Page, Remark, set, WIDTH } from './fields';
import { fill, isAddress } from './paste';

const TYPING_MS = 400;

/** Text that is no address stays in the box, and out of the settings, until the back end has taken it apart. */
export function HostSetting({ page }: { page: Page }) {
  const { uid, jsonData } = page.options;
  const host = asText(jsonData.host);
  const [draft, setDraft] = useState<string>();
  const [outcome, setOutcome] = useState<{ summary?: string; failure?: string }>({});
  const address = useResource(
    useMemo(() => (isAddress(host) ? () => parseConnection(uid, host) : undefined), [uid, host]),
    TYPING_MS
  );

  // The answer comes later, when other settings may have changed, or the text itself. lastGood is from before the edit
  // under way, since the start of a login that is being typed, such as audit:1234, looks like an address too.
  const latest = useRef({ page, edits: 0, lastGood: host });
  useEffect(() => {
    latest.current.page = page;
  });
  const takeApart = (text: string, wasSaved: boolean) => {
    const { edits } = latest.current;
    const isCurrent = () => edits === latest.current.edits;
    parseConnection(uid, text).then(
      (pasted) => {
        if (isCurrent()) {
          const { options, onOptionsChange } = latest.current.page;
          const { changed, summary } = fill(options, pasted, wasSaved);
          latest.current.lastGood = pasted.host;
          onOptionsChange(changed);
          setDraft(undefined);
          setOutcome({ summary });
        }
      },
      (error: unknown) => {
        if (!isCurrent()) {
          return;
        }
        setOutcome({ failure: describeFailure(error) });
        // A saved host that the back end refuses connects to nothing, and may hold a password.
        if (wasSaved && isFetchError(error) && error.status === 400) {
          latest.current.lastGood = '';
          setDraft(text);
          set(latest.current.page, { host: '' });
        }
      }
    );
  };
  useEffect(() => {
    if (host.trim() && !isAddress(host)) {
      takeApart(host, true);
    }
    // eslint-disable-next-line react-hooks/exhaustive-deps -- Only a host that was saved can be such a string.
  }, []);

  const change = (typed: string, inserted: string) => {
    latest.current.edits++;
    setOutcome({});
    setDraft(isAddress(typed) ? undefined : typed);
    set(page, { host: isAddress(typed) ? typed : latest.current.lastGood });
    // What is typed key by key is not whole until the box is left.
    if (!isAddress(typed) && inserted.length > 1) {
      takeApart(typed, false);
    }
  };
  const leave = () => {
    if (draft) {
      takeApart(draft, false);
    } else if (isAddress(host)) {
      latest.current.lastGood = host;
    }
  };

  const isChecked = draft === undefined && !address.loading;
  const problem = outcome.failure ?? (isChecked ? address.failure : undefined);
  const read = isChecked ? address.value : undefined;
  return (
    <>
      <Field
        label="Host"
        description="The PostgreSQL endpoint, as a name or name:port. The port is 4003 unless you give one. Or paste a connection string."
        invalid={Boolean(problem)}
        error={problem}
      >
        <Input
          id="emqx-audit-host"
          width={WIDTH}
          autoComplete="off"
          placeholder="name:4003"
          value={draft ?? host}
          onChange={(event) => change(event.currentTarget.value, (event.nativeEvent as InputEvent).data ?? '')}
          onBlur={leave}
        />
      </Field>
      <Remark>
        {draft !== undefined && host && <Note warning>The box holds no address, so Host stays {host}.</Note>}
        {outcome.summary && <Note>{outcome.summary}</Note>}
        {read && (
          <Note warning={Boolean(read.warning)}>
            {read.warning ?? `Read as the address ${read.host}. Only Save & test tries it`}.
          </Note>
        )}
      </Remark>
    </>
  );
}
