/** Optional arguments, to spread into a schema. Being optional, one type serves with and without them. */
export function offeredIf<Shape extends object>(offered: boolean, shape: Shape): Shape {
  return offered ? shape : ({} as Shape);
}
