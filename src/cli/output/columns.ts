/** A line for each row. The first column is always aligned left. */
export function inColumns(rows: readonly (readonly string[])[], align: "left" | "right"): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column === 0 || align === "left" ? cell.padEnd(width(column)) : cell.padStart(width(column));
  return rows.map((row) => row.map(pad).join("  "));
}
