import { getDefaultTimeRange, type TimeRange } from '@grafana/data';
import { useMemo } from 'react';
import { between } from '../query/ask';

const STEP_MS = 10_000;

/** Some of Grafana's pages work "now" out again on each render, which would start a search again each time. */
export function useSteadyRange(range: TimeRange = getDefaultTimeRange()): TimeRange {
  const step = typeof range.raw.to === 'string' && range.raw.to.includes('now') ? STEP_MS : 1;
  const from = Math.floor(range.from.valueOf() / step) * step;
  const to = Math.ceil(range.to.valueOf() / step) * step;
  return useMemo(() => between(from, to), [from, to]);
}
