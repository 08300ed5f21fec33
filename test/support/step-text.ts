import { callText } from "./call-text.js";

/** An action as the profile's model writes it. A call is a pair of a name and arguments. */
export function actionText(profile, prose, ...calls) {
  const { reply = "", note = ["", ""] } = profile.headers ?? {};
  if (calls.length === 0) return reply + prose;
  return (prose && note.join(prose)) + calls.map(([name, args]) => callText(name, args, profile)).join("");
}

/** A thought as the profile's model writes it, or nothing for one that doesn't reason. */
export function thoughtText({ thought }, words) {
  return thought ? thought.open + words + thought.close : "";
}
