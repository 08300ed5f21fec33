const LINE_HEIGHT = 15;
const GAP = 8;
/** Above and below the dot's own line, then further out. */
const RISES = [-11, 12, -26, 27, -41, 42];

/** In pixels: a dot, and the width of its label. */
interface Dot {
  readonly x: number;
  readonly y: number;
  readonly width: number;
}

interface Offset {
  readonly dx: number;
  readonly dy: number;
  readonly textAnchor: "start" | "end";
}

/** Arms often tie, and Plot lets labels overlap. Each takes the nearest place that covers no label and no dot. */
export function labelOffsets(dots: readonly Dot[]): Offset[] {
  const taken: Dot[] = dots.map(({ x, y }) => ({ x: x - 6, y, width: 12 }));
  const isFree = ({ x, y, width }: Dot): boolean =>
    x >= 0 &&
    taken.every((box) => Math.abs(box.y - y) >= LINE_HEIGHT - 5 || box.x > x + width || x > box.x + box.width);
  return dots.map(({ x, y, width }) => {
    const places = RISES.flatMap((dy) => [
      { offset: { dx: GAP, dy, textAnchor: "start" } as const, box: { x: x + GAP, y: y + dy, width } },
      { offset: { dx: -GAP, dy, textAnchor: "end" } as const, box: { x: x - GAP - width, y: y + dy, width } },
    ]);
    const { offset, box } = places.find((place) => isFree(place.box)) ?? (places[0] as (typeof places)[number]);
    taken.push(box);
    return offset;
  });
}
