export function formatPercent(ratio) {
  return `${Math.round(ratio * 100)}%`;
}
