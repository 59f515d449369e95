import { setTemplateSrv, type TemplateSrv } from '@grafana/runtime';

/**
 * As Grafana does, this hands a formatter the variable's own value and leaves unknown names alone. The value $__all
 * stands for a custom all value, which passes the formatter by.
 */
export function setVariables(variables: Record<string, string | string[]>) {
  setTemplateSrv({
    getVariables: () => Object.keys(variables).map((name) => ({ name, type: 'custom' })),
    replace: (text = '', _scoped, format) =>
      text.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => {
        const value = variables[braced ?? bare];
        return value === undefined ? whole : typeof format === 'function' && value !== '$__all' ? format(value) : value;
      }),
  } as TemplateSrv);
}
