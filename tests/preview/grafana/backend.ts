import type { BackendSrv, BackendSrvRequest, FetchResponse } from '@grafana/runtime';
import { defer } from 'rxjs';

async function send<T>(request: BackendSrvRequest): Promise<FetchResponse<T>> {
  const response = await fetch(request.url, {
    method: request.method,
    body: request.data && JSON.stringify(request.data),
  });
  const text = await response.text();
  const answer = {
    status: response.status,
    statusText: response.statusText,
    // A proxy's error page is no JSON.
    data: /^\s*[[{]/.test(text) ? JSON.parse(text) : text,
    config: request,
  };
  if (!response.ok) {
    throw answer;
  }
  return answer as FetchResponse<T>;
}

const call =
  (method: string) =>
  async <T>(url: string, data?: unknown) =>
    (await send<T>({ url, method, data })).data;

export const backendSrv = {
  fetch: <T>(request: BackendSrvRequest) => defer(() => send<T>(request)),
  get: <T>(url: string) => call('GET')<T>(url),
  post: call('POST'),
  put: call('PUT'),
  delete: call('DELETE'),
} as BackendSrv;
