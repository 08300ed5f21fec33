const DEFAULTS = { items: [], shipping: { method: "post", insured: false } };

export function withDefaults(fields) {
  return { ...DEFAULTS, ...fields };
}
