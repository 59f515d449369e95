export function wholeNumberProblem(typed: string, most = Infinity, least = 0): string | undefined {
  const number = Number(typed);
  return typed.trim() === '' || (Number.isInteger(number) && number >= least && number <= most)
    ? undefined
    : `Give a whole number from ${least}${most === Infinity ? ' up' : ` to ${most}`}, or leave it blank.`;
}
