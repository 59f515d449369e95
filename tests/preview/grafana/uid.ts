/** As in pkg/dev/preview. It is not the shipped one, so that nothing works by chance. */
export const UID = 'preview-source';
export const SETTINGS_URL = `/api/datasources/uid/${UID}`;
