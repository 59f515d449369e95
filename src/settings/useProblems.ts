import { useMemo } from 'react';
import { useResource } from '../controls/useResource';
import { checkSettings } from '../resources';
import type { Problems, Settings } from '../types';

const TYPING_MS = 400;

/** What Save & test would find wrong with one setting. The last verdict stays until the next, so nothing moves under a click. */
export function useProblems({ uid, jsonData }: { uid: string; jsonData: Settings }, name: keyof Settings): Problems {
  const typed = jsonData[name];
  const check = useMemo(() => (typed ? () => checkSettings(uid, { [name]: typed }) : undefined), [uid, name, typed]);
  return useResource(check, TYPING_MS).value?.problems ?? {};
}
