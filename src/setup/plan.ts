// What the back end's set-up routes take and give.

export type Choices = Record<'broker' | 'topics' | 'retentionDays' | 'keepPayloads' | 'payloadBytes', string>;

/** The settings that the steps name, as they stand on the page. */
export type Destination = Record<'database' | 'table', string>;

export interface Entry {
  label: string;
  value?: string;
  hint?: string;
}

export interface Step {
  title: string;
  where: string;
  entries: Entry[];
  notes: string[];
  /** The database shows that it has been taken. */
  done: boolean;
}

export interface Plan {
  steps: Step[];
  problems: Partial<Choices & Destination>;
}

export interface Check {
  title: string;
  state: 'done' | 'waiting' | 'wrong' | 'optional';
  text: string;
}
