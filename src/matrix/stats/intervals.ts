import jStat from "jstat";

/** A value with its 95% interval. */
export interface Estimate {
  readonly value: number;
  readonly low: number;
  readonly high: number;
}

const Z = 1.96;

export function mean(values: readonly number[]): number {
  return jStat.mean(values);
}

/** Wilson's interval for a mean of shares. Each task counts as one trial, however many seeds its share comes from. */
export function shareEstimate(shares: readonly number[]): Estimate {
  const [value, count] = [mean(shares), shares.length];
  const centre = (value * count + Z ** 2 / 2) / (count + Z ** 2);
  const reach = (Z * Math.sqrt(count * value * (1 - value) + Z ** 2 / 4)) / (count + Z ** 2);
  return { value, low: Math.max(0, centre - reach), high: Math.min(1, centre + reach) };
}

/** Student's interval for a mean of times. One value gives no interval. */
export function timeEstimate(times: readonly number[]): Estimate {
  const [value, count] = [mean(times), times.length];
  const reach = count > 1 ? (quantile(count - 1) * jStat.stdev(times, true)) / Math.sqrt(count) : 0;
  return { value, low: Math.max(0, value - reach), high: value + reach };
}

/**
 * Student's interval for a mean of paired differences between -1 and 1. Half a win and half a loss are added, or a
 * few tasks on which two arms happen to agree would prove them equal.
 */
export function differenceEstimate(differences: readonly number[]): Estimate {
  const value = mean(differences);
  const weight = differences.length + 1;
  const centre = (value * differences.length) / weight;
  const squares = differences.reduce((sum, each) => sum + each ** 2, 1) - weight * centre ** 2;
  const reach = quantile(weight - 1) * Math.sqrt(squares / (weight - 1) / weight);
  return { value, low: Math.max(-1, centre - reach), high: Math.min(1, centre + reach) };
}

function quantile(degreesOfFreedom: number): number {
  return jStat.studentt.inv(0.975, degreesOfFreedom);
}
