import { QWEN_JSON } from "../../src/profiles/qwen-think.js";

/** One call as the profile's model writes it. */
export function callText(name, args, { calls } = QWEN_JSON) {
  const body = calls.render({ name, args }).map(({ text }) => text);
  return calls.open + body.join("") + calls.close;
}
