// Feedback while the host is typed. The back end reads it for itself, and the setting is saved as typed.

const DEFAULT_PORT = '4003';

// EMQX's own pages list the first of these for PostgreSQL.
const OTHER_PORTS: Record<string, string> = { 4002: 'MySQL', 4001: 'gRPC', 4000: 'HTTP', 443: 'HTTPS' };

export interface Host {
  address: string;
  warning?: string;
  database: string;
  user: string;
}

function toUrl(typed: string): URL | undefined {
  const text = typed.trim().replace(/^jdbc:/, '');
  const isBareIPv6 = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(text);
  // Under one scheme, no port is taken for a default and left out.
  const rest = isBareIPv6 ? `[${text}]` : text.replace(/^[a-z][\w+.-]*:\/\//i, '');
  try {
    const url = new URL(`postgres://${rest}`);
    return url.hostname && url.port !== '0' ? url : undefined;
  } catch {
    return undefined;
  }
}

// A percent sign that begins no escape stands for itself.
const decode = (text: string) =>
  new URLSearchParams(`text=${text.replace(/[+&]/g, encodeURIComponent)}`).get('text') ?? '';

export function readHost(typed: string): Host | undefined {
  const url = toUrl(typed);
  if (!url) {
    return undefined;
  }
  const service = OTHER_PORTS[url.port];
  const namesDatabase = !typed.includes('://') || /^(jdbc:)?postgres/i.test(typed.trim());
  return {
    address: `${url.hostname.toLowerCase()}:${url.port || DEFAULT_PORT}`,
    warning: service && `On EMQX Tables, port ${url.port} is for ${service}. This data source needs ${DEFAULT_PORT}.`,
    database: namesDatabase ? decode(url.pathname.replace(/^\/|\/$/g, '')) : '',
    user: decode(url.username),
  };
}

/** Takes the password out of a pasted URL. Every viewer can read the host setting. */
export function splitPassword(typed: string): { host: string; password: string } | undefined {
  const url = toUrl(typed);
  const password = url && (decode(url.password) || url.searchParams.get('password'));
  if (!url || !password) {
    return undefined;
  }
  url.password = '';
  url.searchParams.delete('password');
  return { host: (/^.*?:\/\//.exec(typed.trim())?.[0] ?? '') + url.href.replace('postgres://', ''), password };
}
