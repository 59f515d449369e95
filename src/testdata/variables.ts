import { setTemplateSrv, type TemplateSrv } from '@grafana/runtime';

/**
 * As Grafana does, this hands a formatter the variable's own value and leaves unknown names alone. The value $__all
 * stands for a custom all value, which passes the formatter by. A name that ends in Box is a text box's, and one that
 * starts with "no" has an empty list. models have more of what Grafana keeps of a variable.
 */
export function setVariables(variables: Record<string, string | string[]>, models: Record<string, object> = {}) {
  setTemplateSrv({
    getVariables: () =>
      Object.keys(variables).map((name) => ({ name, options: name.startsWith('no') ? [] : [{}], ...models[name] })),
    replace: (text = '', _scoped, format) =>
      text.replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => {
        const name = braced ?? bare;
        const value = variables[name];
        return value === undefined
          ? whole
          : typeof format === 'function' && value !== '$__all'
            ? format(value, { name, type: name.endsWith('Box') ? 'textbox' : 'query' })
            : value;
      }),
  } as TemplateSrv);
}
