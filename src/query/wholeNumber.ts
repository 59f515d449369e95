export function wholeNumberProblem(typed: string, most = Infinity): string | undefined {
  const number = Number(typed);
  return Number.isInteger(number) && number >= 0 && number <= most
    ? undefined
    : `Give a whole number from 0${most === Infinity ? ' up' : ` to ${most}`}, or leave it blank.`;
}
