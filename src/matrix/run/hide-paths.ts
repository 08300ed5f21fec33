import { realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { mapStrings } from "../../core/json.js";
import { literally } from "../../core/patterns.js";

const PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));

/** Results get published, so this machine's folders become labels such as `<home>` in all the text of `value`. */
export function hidePaths<Value>(value: Value, own: Readonly<Record<string, string | undefined>> = {}): Value {
  const usual = { curb: PACKAGE, node: dirname(process.execPath), home: homedir(), tmp: realpathSync(tmpdir()) };
  const labels = new Map(
    Object.entries({ cwd: process.cwd(), ...usual, ...own }).flatMap(([label, path]) =>
      path ? [[resolve(path), `<${label}>`] as const] : [],
    ),
  );
  // The longest first, since one folder may hold another. The root would match every path.
  const folders = [...labels.keys()].filter((path) => dirname(path) !== path).sort((a, b) => b.length - a.length);
  const pattern = new RegExp(`(?<![\\w.-])(?:${folders.map(literally).join("|")})(?![\\w-])`, "g");
  return mapStrings(value, (text) => text.replace(pattern, (path) => labels.get(path) as string));
}
