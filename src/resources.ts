// The back end's resource routes. They go by uid because the settings page has no data source object to ask.
import { config, getBackendSrv } from '@grafana/runtime';
import type { Catalog, Table } from './catalog';
import type { Offer, Review } from './mapping/review';
import type { PastedConnection } from './settings/paste';
import type { Check, Choices, Destination, Plan } from './setup/plan';
import type { Mapping, Problems, Settings } from './types';

const url = (uid: string, route: string) => `/api/datasources/uid/${uid}/resources/${route}`;

const OPTIONS = {
  // Each failure is shown beside the control that it affects.
  showErrorAlert: false,
  showSuccessAlert: false,
  // Just after a save, Grafana would otherwise hand the back end the settings that it has cached.
  headers: { 'X-Grafana-NoCache': 'true' },
};

export const getCatalog = (uid: string) =>
  getBackendSrv().get<Catalog>(url(uid, 'catalog'), undefined, undefined, OPTIONS);

export const getTables = (uid: string) =>
  getBackendSrv().get<Table[]>(url(uid, 'tables'), undefined, undefined, OPTIONS);

export const dropCache = (uid: string) => getBackendSrv().post<unknown>(url(uid, 'cache/drop'), undefined, OPTIONS);

export interface QuestionReport {
  summary: string;
  failed: string[];
  /** For a bug report. */
  text: string;
}

export const testQuestions = (uid: string) =>
  getBackendSrv().get<QuestionReport>(url(uid, 'health/questions'), undefined, undefined, OPTIONS);

export const parseConnection = (uid: string, text: string) =>
  getBackendSrv().post<PastedConnection>(url(uid, 'connection/parse'), { text }, OPTIONS);

export const checkSettings = (uid: string, settings: Settings) =>
  getBackendSrv().post<{ problems: Problems }>(url(uid, 'settings/check'), settings, OPTIONS);

export const getSetupPlan = (uid: string, choices: Choices & Destination) =>
  getBackendSrv().get<Plan>(url(uid, `setup?${new URLSearchParams({ ...choices })}`), undefined, undefined, OPTIONS);

export const getChecklist = (uid: string) =>
  getBackendSrv().get<Check[]>(url(uid, 'setup/checklist'), undefined, undefined, OPTIONS);

export const getMappingOffer = (uid: string) =>
  getBackendSrv().get<Offer>(url(uid, 'mapping/tables'), undefined, undefined, OPTIONS);

export const proposeMapping = (uid: string, table: string) =>
  getBackendSrv().get<Mapping>(
    url(uid, `mapping/proposal?${new URLSearchParams({ table })}`),
    undefined,
    undefined,
    OPTIONS
  );

export const reviewMapping = (uid: string, table: string, mapping: Mapping) =>
  getBackendSrv().post<Review>(url(uid, 'mapping/review'), { table, mapping }, OPTIONS);

// The browser follows these itself, so they need the path under which Grafana is served.
const link = (uid: string, route: string) => (config.appSubUrl ?? '') + url(uid, route);

export const alertRulesLink = (uid: string) => link(uid, 'setup/alert-rules');

export const exportLink = (uid: string) => link(uid, 'export');
