import { expect, test } from "vitest";
import { adaptiveBudget } from "../../src/thinking/adaptive.js";

const asked = { role: "user", text: "Fix it." };

test("a notice counts as a failure, unless it only informs", () => {
  const notices = [{ text: "The check fails." }, { text: "a.js was left as you wrote it.", passive: true }];
  expect(notices.map((notice) => adaptiveBudget([asked, { role: "notice", ...notice }]))).toEqual([1024, 512]);
});
