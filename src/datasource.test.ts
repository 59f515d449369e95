import type { DataQueryRequest, DataSourceInstanceSettings } from '@grafana/data';
import { DataSourceWithBackend, setTemplateSrv, type TemplateSrv } from '@grafana/runtime';
import { of } from 'rxjs';
import { AuditDataSource } from './datasource';
import type { AuditQuery } from './types';

const variables: Record<string, string | string[]> = { one: 'a,b', many: ['x,y', '{z}', '$one'], blank: '', t: 'logs' };

// As Grafana does, this hands a formatter the variable's own value and leaves unknown names alone.
setTemplateSrv({
  replace: (text = '', _scoped, format) =>
    text.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => {
      const value = variables[braced ?? bare];
      return value === undefined ? whole : typeof format === 'function' ? format(value) : value;
    }),
} as TemplateSrv);

const source = new AuditDataSource({ jsonData: {} } as DataSourceInstanceSettings);

test.each([
  [['$one'], ['a,b']],
  [
    ['${many}', 'plain'],
    ['x,y', '{z}', '$one', 'plain'],
  ],
  [['$one/$many/#'], ['a,b/x,y/#', 'a,b/{z}/#', 'a,b/$one/#']],
  [
    ['$SYS/#', '$share/g/t', ''],
    ['$SYS/#', '$share/g/t', ''],
  ],
  [['$blank'], []],
  [['a/$blank'], ['a/']],
])('the values %j reach the back end as the list %j', (values, expected) => {
  const query = { refId: 'A', filters: [{ field: 'topic', op: '=', values }] };
  expect(source.applyTemplateVariables(query, {}).filters).toEqual([{ field: 'topic', op: '=', values: expected }]);
});

test('ad hoc filters are added, and keys that this release does not know are kept', () => {
  const adHoc = [
    { key: 'qos', operator: '>', value: '0' },
    { key: 'clientid', operator: '!=|', value: 'a', values: ['a', 'b'] },
  ];
  expect(source.applyTemplateVariables({ refId: 'A', table: '$t', later: 1 }, {}, adHoc)).toMatchObject({
    table: 'logs',
    later: 1,
    filters: [
      { field: 'qos', op: '>', values: ['0'] },
      { field: 'clientid', op: '!=', values: ['a', 'b'] },
    ],
  });
});

test.each([
  ['Asia/Kolkata', 'Asia/Kolkata'],
  ['browser', Intl.DateTimeFormat().resolvedOptions().timeZone],
])("a query without a zone takes the dashboard's %s", (timezone, expected) => {
  const send = jest.spyOn(DataSourceWithBackend.prototype, 'query').mockReturnValue(of({ data: [] }));
  source.query({
    timezone,
    targets: [{ refId: 'A' }, { refId: 'B', timezone: 'UTC' }],
  } as DataQueryRequest<AuditQuery>);
  expect(send.mock.lastCall?.[0].targets).toMatchObject([{ timezone: expected }, { timezone: 'UTC' }]);
});
