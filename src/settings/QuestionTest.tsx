import { Box, Button } from '@grafana/ui';
import { useState } from 'react';
import { Note } from '../controls/layout';
import { useResource } from '../controls/useResource';
import { type QuestionReport, testQuestions } from '../resources';
import { EntryField } from '../setup/StepBox';

export function QuestionTest({ uid }: { uid: string }) {
  const [run, setRun] = useState<() => Promise<QuestionReport>>();
  const { value: report, failure, loading } = useResource(run);
  return (
    <Box display="flex" direction="column" gap={1} marginBottom={2}>
      <div>
        <Button
          variant="secondary"
          icon={loading ? 'spinner' : undefined}
          disabled={loading}
          onClick={() => setRun(() => () => testQuestions(uid))}
        >
          Test every question
        </Button>
      </div>
      <div role="status">
        {!loading && failure !== undefined && <Note warning>The questions could not be tested. {failure}</Note>}
        {!loading && report && <Note warning={report.failed.length > 0}>{report.summary}</Note>}
      </div>
      {!loading && report && (
        <EntryField
          entry={{ label: 'Report', hint: 'Paste it into a bug report.', value: report.text }}
          stale={false}
        />
      )}
    </Box>
  );
}
