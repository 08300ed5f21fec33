export async function receipt(cents) {
  const { money } = await import("../money.mjs");
  return `Paid ${money(cents)}`;
}
