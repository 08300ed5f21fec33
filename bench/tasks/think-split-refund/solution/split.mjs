export function split(totalCents, weights) {
  if (totalCents < 0) return split(-totalCents, weights).map((share) => 0 - share);
  const used = weights.some(Boolean) ? weights : weights.map(() => 1);
  const sum = used.reduce((a, b) => a + b, 0);
  const shares = used.map((weight) => Math.floor((totalCents * weight) / sum));
  const left = totalCents - shares.reduce((a, b) => a + b, 0);
  const lost = (i) => (totalCents * used[i]) % sum;
  for (const i of [...used.keys()].sort((a, b) => lost(b) - lost(a)).slice(0, left)) shares[i]++;
  return shares;
}
