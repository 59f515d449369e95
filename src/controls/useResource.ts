import { isFetchError } from '@grafana/runtime';
import { useEffect, useState } from 'react';

export interface Resource<T> {
  /** While loading, these are the last outcome. */
  value?: T;
  failure?: string;
  loading: boolean;
  retry: () => void;
}

export function describeFailure(error: unknown): string {
  if (isFetchError<{ message?: string } | undefined>(error)) {
    return error.data?.message ?? `Grafana answered with status ${error.status}.`;
  }
  return error instanceof Error ? error.message : String(error);
}

/** Calls load whenever it changes, so it must be memoised. A delay lets someone finish typing. */
export function useResource<T>(load: (() => Promise<T>) | undefined, delayMs = 0): Resource<T> {
  const [attempt, setAttempt] = useState(0);
  const [outcome, setOutcome] = useState<{ value?: T; failure?: string; load?: unknown; attempt?: number }>({});
  useEffect(() => {
    let current = true;
    const timer = setTimeout(() => {
      load?.().then(
        (value) => current && setOutcome({ value, load, attempt }),
        (error: unknown) => current && setOutcome({ failure: describeFailure(error), load, attempt })
      );
    }, delayMs);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [load, delayMs, attempt]);
  return {
    ...(load && { value: outcome.value, failure: outcome.failure }),
    loading: load !== undefined && (outcome.load !== load || outcome.attempt !== attempt),
    retry: () => setAttempt(attempt + 1),
  };
}
