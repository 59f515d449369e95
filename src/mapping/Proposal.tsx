import { LoadingPlaceholder } from '@grafana/ui';
import { useCallback, useState } from 'react';
import { Failure } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { proposeMapping } from '../resources';
import type { Mapping } from '../types';
import { MappingEditor, type Subject } from './MappingEditor';

/** Keeps a proposal, and any changes to it, out of the settings until it is accepted. */
export function Proposal({ onAccept, ...subject }: Subject & { onAccept: (mapping: Mapping) => void }) {
  const { uid, table } = subject;
  const { value: proposed, failure, retry } = useResource(useCallback(() => proposeMapping(uid, table), [uid, table]));
  const [changed, setChanged] = useState<Mapping>();
  const mapping = changed ?? proposed;
  if (failure !== undefined) {
    return <Failure title="No mapping could be proposed" severity="error" reason={failure} retry={retry} />;
  }
  return mapping ? (
    <MappingEditor {...subject} mapping={mapping} onChange={setChanged} onAccept={() => onAccept(mapping)} />
  ) : (
    <LoadingPlaceholder text="Looking at the table" />
  );
}
