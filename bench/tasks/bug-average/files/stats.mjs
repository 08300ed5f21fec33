export function average(numbers) {
  if (numbers.length === 0) return 0;
  let sum = 0;
  for (let i = 1; i < numbers.length; i++) sum += numbers[i];
  return sum / numbers.length;
}
