// The back end's resource routes. They go by uid because the settings page has no data source object to ask.
import { getBackendSrv } from '@grafana/runtime';
import type { Catalog, Table } from './catalog';

const url = (uid: string, route: string) => `/api/datasources/uid/${uid}/resources/${route}`;

// Each failure is shown beside the control that it affects.
const QUIET = { showErrorAlert: false, showSuccessAlert: false };

export const getCatalog = (uid: string) =>
  getBackendSrv().get<Catalog>(url(uid, 'catalog'), undefined, undefined, QUIET);

export const getTables = (uid: string) => getBackendSrv().get<Table[]>(url(uid, 'tables'), undefined, undefined, QUIET);

export const dropCache = (uid: string) => getBackendSrv().post<unknown>(url(uid, 'cache/drop'), undefined, QUIET);
