import { isFetchError } from '@grafana/runtime';
import { useEffect, useState } from 'react';

export interface Resource<T> {
  value?: T;
  failure?: string;
}

function describe(error: unknown): string {
  if (isFetchError<{ message?: string } | undefined>(error)) {
    return error.data?.message ?? `Grafana answered with status ${error.status}.`;
  }
  return error instanceof Error ? error.message : String(error);
}

/** Calls load whenever it changes, so it must be memoised. */
export function useResource<T>(load: () => Promise<T>): Resource<T> {
  const [resource, setResource] = useState<Resource<T>>({});
  useEffect(() => {
    let current = true;
    load().then(
      (value) => current && setResource({ value }),
      (error: unknown) => current && setResource({ failure: describe(error) })
    );
    return () => {
      current = false;
    };
  }, [load]);
  return resource;
}
