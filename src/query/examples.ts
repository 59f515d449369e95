import type { Changes, Filter } from '../types';

export interface Example {
  title: string;
  description: string;
  query: Changes;
}

const is = (field: string, ...values: string[]): Filter => ({ field, op: '=', values });

export const EXAMPLES: Record<string, Example[]> = {
  Devices: [
    {
      title: 'What is wrong right now?',
      description: 'Findings for the whole fleet, worst first, each with its evidence and what to do.',
      query: { queryType: 'diagnose' },
    },
    {
      title: 'Why did this device drop off?',
      description: 'Its logins, connects and disconnects, with the reasons. Type its client id into the filter.',
      query: { queryType: 'lifecycle', view: 'logs', filters: [is('clientid')] },
    },
    {
      title: 'Which of these devices are alive?',
      description: 'A row for each id, also those never seen. Paste a column from a spreadsheet into the filter.',
      query: { queryType: 'clients', includeUnseen: 'true', filters: [is('clientid')] },
    },
    {
      title: 'What were the longest outages?',
      description: 'The times when a client was offline without a goodbye, each with its cause.',
      query: { queryType: 'outages', sortBy: 'duration' },
    },
    {
      title: 'Who shares a client id?',
      description: 'Clients that were thrown off by another connection with the same id, and from which addresses.',
      query: {
        queryType: 'disconnects',
        view: 'totals',
        groupBy: ['clientid', 'ip'],
        filters: [is('class', 'replaced')],
      },
    },
  ],
  Messages: [
    {
      title: 'Where did this message go?',
      description: 'What became of each message at each subscriber. Type its publisher or its topic.',
      query: { queryType: 'trace', filters: [is('publisher'), { field: 'topic', op: 'topic', values: [] }] },
    },
    {
      title: 'Did the device do it?',
      description: 'Each command, and whether it got a reply. Put in your own two topics.',
      query: { queryType: 'commands', view: 'rows', requestTopic: 'cmd/+/req', replyTopic: 'cmd/+/res' },
    },
    {
      title: 'What is being lost, and why?',
      description: 'Drops that cost a subscriber a message. Messages that nobody subscribed to are left out.',
      query: { queryType: 'drops', view: 'totals', groupBy: ['reason', 'subscriber'], filters: [is('class', 'loss')] },
    },
    {
      title: 'Who does not acknowledge?',
      description: 'The subscribers with the lowest share of QoS 1 and 2 deliveries acknowledged in time.',
      query: { queryType: 'ackRatio', view: 'totals', groupBy: ['subscriber'], limit: 20 },
    },
  ],
  'What is different': [
    {
      title: 'What do they have in common?',
      description: 'The firmware, user, network or other trait that the clients which broke off share.',
      query: { queryType: 'disconnects', view: 'traits', filters: [{ field: 'class', op: '!=', values: ['clean'] }] },
    },
    {
      title: 'Is that unusual for this hour?',
      description: 'Each class of disconnect against the same time on earlier days. A score over 6 is unusual.',
      query: { queryType: 'disconnects', view: 'totals', groupBy: ['class'], baseline: 'score' },
    },
    {
      title: 'Which device behaves unlike the rest?',
      description: "Each client's publishes against those of the others.",
      query: { queryType: 'publishes', view: 'totals', groupBy: ['clientid'], baseline: 'score', against: 'peers' },
    },
    {
      title: 'Who has gone quiet?',
      description: 'Clients that published in the day before the time range, and not in it.',
      query: { queryType: 'publishes', view: 'totals', groupBy: ['clientid'], only: 'missing' },
    },
    {
      title: 'Who logged in from a new address?',
      description: 'Pairs of client and address that did not connect in the day before the time range.',
      query: {
        queryType: 'lifecycle',
        view: 'totals',
        groupBy: ['clientid', 'ip'],
        only: 'new',
        filters: [is('event', 'client.connected')],
      },
    },
    {
      title: 'Where are the gaps in its reports?',
      description: 'The times in which a client that should publish every minute did not. Type its client id.',
      query: { queryType: 'gaps', everySeconds: 60, filters: [is('clientid')] },
    },
  ],
  Access: [
    {
      title: 'Who is being denied?',
      description: 'Publishes and subscriptions that the access rules refused, by client and topic.',
      query: { queryType: 'denials', view: 'totals', groupBy: ['clientid', 'action', 'topic'] },
    },
    {
      title: 'Is someone guessing passwords?',
      description: 'Logins refused for their credentials, by address.',
      query: { queryType: 'loginFailures', view: 'totals', groupBy: ['ip'], filters: [is('class', 'credentials')] },
    },
    {
      title: 'Is the audit itself complete?',
      description: 'Which kinds of event the table records, and when each was last written.',
      query: { queryType: 'pipeline' },
    },
  ],
};

/** The first is what a new annotation starts as. */
export const ANNOTATION_PRESETS: Example[] = [
  {
    title: 'Disconnects',
    description: 'Connections that ended without a goodbye from the client.',
    query: { queryType: 'disconnects', filters: [{ field: 'class', op: '!=', values: ['clean'] }] },
  },
  {
    title: 'Takeovers',
    description: 'Connections that were replaced by another with the same client id.',
    query: { queryType: 'disconnects', filters: [is('class', 'replaced')] },
  },
  {
    title: 'Denials',
    description: 'Publishes and subscriptions that the access rules refused.',
    query: { queryType: 'denials', filters: [] },
  },
  {
    title: 'Drops',
    description: 'Messages that were lost to a subscriber.',
    query: { queryType: 'drops', filters: [is('class', 'loss')] },
  },
];
