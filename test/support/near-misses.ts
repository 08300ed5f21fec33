import fc from "fast-check";

/** Text that is dense in the beginnings and ends of these markers. */
export function nearMisses(markers) {
  const parts = markers
    .map((marker) => [...marker])
    .flatMap((marker) => marker.flatMap((_, at) => [marker.slice(0, at + 1).join(""), marker.slice(at).join("")]));
  return fc.array(fc.constantFrom(...parts, "a", " ", "\n", "😀"), { maxLength: 6 }).map((each) => each.join(""));
}
