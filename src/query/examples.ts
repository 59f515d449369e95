import type { Changes, Filter } from '../types';

export interface Example {
  title: string;
  description: string;
  query: Changes;
}

const is = (field: string, ...values: string[]): Filter => ({ field, op: '=', values });
const not = (field: string, op: string, value: string): Filter => ({ field, op, not: true, values: [value] });
const below = (field: string, value: string): Filter => ({ field, op: '<', values: [value] });

/** The coming 1 March, so that the example does not go out of date. */
function nextMarch(today = new Date()): string {
  return `${today.getFullYear() + (today.getMonth() < 2 ? 0 : 1)}-03-01`;
}

const BY_SHAPE = { queryType: 'publishes', view: 'totals', groupBy: ['topic_shape'] };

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
      title: 'Who connects from outside?',
      description: 'Connects from any address beyond your network. Put in your own ranges.',
      query: {
        queryType: 'lifecycle',
        view: 'totals',
        groupBy: ['clientid', 'ip'],
        filters: [is('event', 'client.connected'), not('ip', 'cidr', '10.0.0.0/8')],
      },
    },
    {
      title: "Who publishes under another's name?",
      description: 'Publishes whose second topic level is not the id of the client that sent them.',
      query: {
        queryType: 'publishes',
        view: 'totals',
        groupBy: ['clientid', 'topic.2'],
        filters: [not('topic.2', 'sameAs', 'clientid')],
      },
    },
    {
      title: 'Which logins are shared?',
      description: 'The usernames that more than five devices use.',
      query: { queryType: 'clients', view: 'totals', groupBy: ['client.username'], having: { op: '>', value: 5 } },
    },
    {
      title: 'Is the audit itself complete?',
      description: 'Which kinds of event the table records, and when each was last written.',
      query: { queryType: 'pipeline' },
    },
  ],
  'What is different': [
    {
      title: 'How is this week against last?',
      description: 'Publishes on each kind of topic, as a multiple of those a week earlier.',
      query: { ...BY_SHAPE, baseline: 'change', periods: 1, periodSeconds: 604800 },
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
  'What they share': [
    {
      title: 'What do they have in common?',
      description: 'The firmware, user, network or other trait that the clients which broke off share.',
      query: { queryType: 'disconnects', view: 'traits', filters: [{ field: 'class', op: '!=', values: ['clean'] }] },
    },
    {
      title: 'What do the offline devices share?',
      description: 'The traits that set the clients which are offline apart from the rest.',
      query: { queryType: 'clients', view: 'traits', filters: [is('state', 'offline')] },
    },
    {
      title: 'What do the silent devices share?',
      description: 'The traits of the clients that missed a report. Set Every to how often yours report.',
      query: { queryType: 'gaps', view: 'traits', everySeconds: 3600 },
    },
    {
      title: 'What do the slow devices share?',
      description: 'The traits of the subscribers that had the slowest twentieth of the deliveries.',
      query: { queryType: 'latency', view: 'traits' },
    },
  ],
  Inventory: [
    {
      title: 'Which devices do we have?',
      description: 'Each client with its firmware, tenant and site. Put in the names of your own attributes.',
      query: { queryType: 'clients', show: ['client.attr.fw', 'client.attr.tenant', 'client.attr.site'] },
    },
    {
      title: 'Who runs firmware below 2.10?',
      description: 'Versions are compared part by part, so 2.9 is below 2.10.',
      query: { queryType: 'clients', filters: [below('client.attr.fw', '2.10')], show: ['client.attr.fw'] },
    },
    {
      title: 'Whose certificate ends before March?',
      description: 'For fleets that keep that date in a client attribute. The soonest come first.',
      query: {
        queryType: 'clients',
        filters: [below('client.attr.cert_expires', nextMarch())],
        show: ['client.attr.cert_expires'],
        sortBy: 'client.attr.cert_expires',
      },
    },
  ],
  Traffic: [
    {
      title: 'Which kinds of topic are in use?',
      description:
        'Topics with their ids taken out: how many clients publish on each kind, and how large a message is.',
      query: {
        ...BY_SHAPE,
        measure: 'distinctClients',
        beside: ['publishes.count', 'publishes.meanBytes', 'publishes.maxBytes'],
      },
    },
    {
      title: 'What share of the readings arrived?',
      description: 'The reports received of those that fell due. Set Every to how often your meters report.',
      query: { queryType: 'gaps', view: 'totals', measure: 'ratio', everySeconds: 900 },
    },
    {
      title: 'What does each tenant use?',
      description: 'A bill: time connected, most connections at once, messages and bytes. Export saves the table.',
      query: {
        queryType: 'sessions',
        view: 'totals',
        measure: 'connected',
        groupBy: ['client.attr.tenant'],
        beside: ['sessions.peak', 'publishes.count', 'publishes.bytes'],
      },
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
