import { columnsOf, eventsOf, mappingsOf, withEvent } from './saved';

test('a provisioned mapping is read from a string, and what is none is told apart from a blank', () => {
  expect(mappingsOf({ columns: ' {"log": {"clientid": "device"}} ' })).toEqual({ log: { clientid: 'device' } });
  expect([undefined, '', 'null'].map((columns) => mappingsOf({ columns }))).toEqual([{}, {}, {}]);
  expect(['log', '[]', '5'].map((columns) => mappingsOf({ columns }))).toEqual([undefined, undefined, undefined]);
});

test('a change to one event keeps the rest of a provisioned mapping', () => {
  const mapping = { msg_id: 'mid', id: null, Events: '{"up": "client_connected"}' };
  expect([...columnsOf(mapping)]).toEqual([
    ['msg_id', 'mid'],
    ['id', ''],
  ]);
  expect(withEvent(mapping, 'down', 'client.disconnected')).toEqual({
    ...mapping,
    Events: { up: 'client_connected', down: 'client.disconnected' },
  });
  expect(withEvent(mapping, 'up', '')).toEqual({ msg_id: 'mid', id: null });
});

test('any text can be the name of an event', () => {
  const saved = JSON.parse(JSON.stringify(withEvent({}, '__proto__', 'client.connected')));
  expect([...eventsOf(saved)]).toEqual([['__proto__', 'client.connected']]);
});
