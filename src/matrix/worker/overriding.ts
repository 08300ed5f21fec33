/** `target` with some members replaced. The others stay bound to it, since they may use its private fields. */
export function overriding<Target extends object>(target: Target, replaced: Partial<Target>): Target {
  return new Proxy(target, {
    get(_, key) {
      const member = Reflect.get(Object.hasOwn(replaced, key) ? replaced : target, key);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}
