export async function count(db, sku) {
  try {
    return await db.get(sku);
  } catch {
    return 0;
  }
}

export async function take(db, sku) {
  const left = await count(db, sku);
  if (left > 0) await db.set(sku, left - 1);
  return left > 0;
}
