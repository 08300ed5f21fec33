import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readConfigFile } from "../../src/config/file.js";
import { parseStrictJson } from "../../src/core/strict-json.js";
import { loadTaskFolder } from "../../src/matrix/tasks/task-folder.js";
import { tempFolder } from "../support/workspace.js";

const parse = (text) => parseStrictJson(text, "a.json", "fix it");

test.each([
  ['{"permissions": {},\r\n"permissions": {}}', '"permissions" is repeated in a.json, on line 2'],
  ['{"a": [{}, {"b": {"c": 1}, "\\u0062": 1}]}', '"a.1.b" is repeated'],
  ['{"__proto__": 1, "__proto__": 1}', '"__proto__" is repeated'],
  ['{"a": 1 // one\n}', "as JSON (invalid comment token on line 1)"],
  ["[".repeat(100_000), "nested over 100 deep"],
])("text %# is refused", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("any other JSON is read as JSON.parse reads it", () => {
  const property = fc.property(fc.json({ maxDepth: 5 }), (text) => {
    expect(parse(text)).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 19 });
});

test("a config's second `permissions` does not drop the first one's denials", () => {
  const text = '{"permissions": {"rules": [{"action": "deny", "command": "rm *"}]}, "permissions": {}}';
  expect(() => readConfigFile(join(tempFolder({ "c.json": text }), "c.json"))).toThrow('"permissions" is repeated');
});

function promptSavedAs(text, encoding) {
  const folder = tempFolder({ "check.mjs": "" });
  writeFileSync(join(folder, "prompt.md"), text, encoding);
  return loadTaskFolder(folder).prompt;
}

test.each([
  ["Voilà.", "latin1"],
  ["\ufeffFix it.", "utf16le"],
  ["Fix it.", "utf16le"],
])("a prompt %j in %s is refused by name", (text, encoding) => {
  expect(() => promptSavedAs(text, encoding)).toThrow(/prompt\.md as UTF-8 text/);
});

test("a prompt with a BOM and CRLF is read like a clean one", () => {
  expect(promptSavedAs("\ufeffVoilà.\r\nFix it.\r\n", "utf8")).toBe("Voilà.\nFix it.");
});
