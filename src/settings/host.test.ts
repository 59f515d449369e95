import { readHost, splitPassword } from './host';

test.each([
  [' DB.example ', 'db.example:4003'],
  ['db.example:5432', 'db.example:5432'],
  ['https://db.example/v1/sql', 'db.example:4003'],
  ['https://db.example:443', 'db.example:443'],
  ['jdbc:postgresql://db.example:4003/factory', 'db.example:4003'],
  ['2001:db8::1', '[2001:db8::1]:4003'],
  ['[::1]:15', '[::1]:15'],
  ['db.example:port', undefined],
  ['db.example:0', undefined],
  ['two words', undefined],
])('%j is %s', (typed, address) => {
  expect(readHost(typed)?.address).toBe(address);
});

test.each([
  ['postgres://u:p%40+s&s@db.example/d', { host: 'postgres://u@db.example/d', password: 'p@+s&s' }],
  ['u:100%@db.example', { host: 'u@db.example', password: '100%' }],
  ['jdbc:postgresql://db.example/d?password=p', { host: 'jdbc:postgresql://db.example/d', password: 'p' }],
  ['u@db.example:4003', undefined],
])('the password is taken out of %j', (typed, parts) => {
  expect(splitPassword(typed)).toEqual(parts);
});
