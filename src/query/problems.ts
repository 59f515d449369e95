/** What is wrong with a query, by the key that it is about. Filters are "filter 1", "filter 2" and so on. */
export type Problems = Record<string, string | undefined>;

// How the back end's errors begin. It is the only judge of regexes, networks, topic filters and zones.
const PLACES: Array<[RegExp, string?]> = [
  [/^(filter \d+): /],
  [/^unknown question/, 'queryType'],
  [/^unknown time zone/, 'timezone'],
  [/^unknown (?:\w+ )?(\w+) "/],
  [/^(\w+)(?:: | is "| ")/],
];

export function placeErrors(message: string | undefined): Problems {
  const problems: Problems = {};
  for (const line of message?.split('\n') ?? []) {
    for (const [pattern, fixed] of PLACES) {
      const match = pattern.exec(line);
      const place = match && (fixed ?? match[1]);
      if (place) {
        problems[place] = line.replace(`${place}: `, '');
        break;
      }
    }
  }
  return problems;
}

export function wholeNumberProblem(typed: string, most = Infinity): string | undefined {
  const number = Number(typed);
  return Number.isInteger(number) && number >= 0 && number <= most
    ? undefined
    : `Give a whole number from 0${most === Infinity ? ' up' : ` to ${most}`}, or leave it blank.`;
}
