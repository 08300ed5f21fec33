import fc from "fast-check";
import { expect, test } from "vitest";
import { PROFILES, profileId } from "../../src/profiles/select.js";
import { Conversations } from "../../src/serve/conversations.js";
import { StopStrings } from "../../src/serve/model/stop-strings.js";

test("prose comes out the same however it is split", () => {
  const pieces = fc.array(fc.constantFrom("a", " ", "\n", "<", "call", ">", "<call>", "EN", "D"), { maxLength: 20 });
  const property = fc.property(pieces, (deltas) => {
    const stream = new StopStrings(["<call>", "END"]);
    const sent = deltas.map((delta) => stream.push(delta)).join("") + stream.finish();
    expect(sent).toBe(
      deltas
        .join("")
        .replace(/(<call>|END).*/s, "")
        .trimEnd(),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("the memory drops what was used longest ago, by weight", () => {
  const memory = new Conversations(10);
  const recalled = (key) => memory.recall(["", key])?.state;
  for (const key of ["a", "b", "c"]) memory.remember(key, key, 3);
  recalled("a");
  memory.remember("d", "d", 4);
  expect(["a", "b", "c", "d"].map(recalled)).toEqual(["a", undefined, "c", "d"]);
});

test.each(PROFILES.map((profile) => [profileId(profile), profile]))("%s speaks of no tools with none", (_, profile) => {
  const rendered = profile.renderPreamble({ system: "Be brief.", tools: [], date: "2026-01-01" });
  const text = rendered.map((segment) => segment.text).join("");
  expect(text).toContain("Be brief.");
  expect(text).not.toMatch(/tool/i);
});
