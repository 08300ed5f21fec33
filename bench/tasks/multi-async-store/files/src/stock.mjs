export function count(db, sku) {
  try {
    return db.get(sku);
  } catch {
    return 0;
  }
}

export function take(db, sku) {
  const left = count(db, sku);
  if (left > 0) db.set(sku, left - 1);
  return left > 0;
}
