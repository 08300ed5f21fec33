cat >> math.mjs <<'END'

export function clamp(value, min, max) {
  return Math.min(max, Math.max(min, value));
}
END
