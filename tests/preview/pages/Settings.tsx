import type { DataSourceSettings, TestDataSourceResponse } from '@grafana/data';
import { Alert, Box, Button, Text } from '@grafana/ui';
import { useEffect, useState } from 'react';
import { backendSrv } from '../grafana/backend';
import type { Loaded } from '../grafana/plugin';
import { SETTINGS_URL } from '../grafana/uid';

export function Settings({ loaded: { components, datasource, demo } }: { loaded: Loaded }) {
  const { ConfigEditor } = components;
  const [options, setOptions] = useState<DataSourceSettings>();
  const [outcome, setOutcome] = useState<TestDataSourceResponse>();
  useEffect(() => void backendSrv.get<DataSourceSettings>(SETTINGS_URL).then(setOptions), []);

  const saveAndTest = async () => {
    setOutcome(undefined);
    setOptions(await backendSrv.put<DataSourceSettings>(SETTINGS_URL, options));
    setOutcome(await datasource.testDatasource().catch((failure) => failure));
  };

  return (
    <Box padding={2} backgroundColor="primary">
      <Box marginBottom={2}>
        <Text element="h1" variant="h2">
          Settings
        </Text>
        <Text color="secondary">
          The demo database&apos;s password is {demo.password}. Nothing is kept when the preview stops.
        </Text>
      </Box>
      <section aria-label="Settings">
        {ConfigEditor && options && <ConfigEditor options={options} onOptionsChange={setOptions} />}
      </section>
      {outcome && (
        <Alert
          title={outcome.status === 'success' ? 'It works' : 'It does not work'}
          severity={outcome.status === 'success' ? 'success' : 'error'}
        >
          <div style={{ whiteSpace: 'pre-line' }}>{outcome.message}</div>
        </Alert>
      )}
      <Button onClick={saveAndTest}>Save & test</Button>
    </Box>
  );
}
