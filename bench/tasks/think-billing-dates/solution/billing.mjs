export function billingDates(signup, count) {
  const [year, month, day] = signup.split("-").map(Number);
  return Array.from({ length: count }, (_, i) => {
    const on = (n) => new Date(Date.UTC(year, month + i, n));
    const last = new Date(Date.UTC(year, month + i + 1, 0)).getUTCDate();
    let due = Math.min(day, last);
    const shift = { 6: 2, 0: 1 }[on(due).getUTCDay()] ?? 0;
    due += due + shift > last ? shift - 3 : shift;
    return on(due).toISOString().slice(0, 10);
  });
}
