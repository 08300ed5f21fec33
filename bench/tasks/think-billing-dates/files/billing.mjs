// The first `count` billing dates, from the month after `signup`. All dates are YYYY-MM-DD.
export function billingDates(signup, count) {
  const date = new Date(signup);
  const dates = [];
  for (let i = 0; i < count; i++) {
    date.setMonth(date.getMonth() + 1);
    if (date.getDay() === 6) date.setDate(date.getDate() + 2);
    dates.push(date.toISOString().slice(0, 10));
  }
  return dates;
}
