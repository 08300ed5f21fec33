import { expect, it } from "vitest";
import { UsageError } from "../../src/core/errors.js";
import { normalizeServerUrl } from "../../src/engines/server/open.js";

it.each([
  "localhost:8080",
  " localhost:8080/ ",
  "http://localhost:8080/v1",
  "HTTP://LOCALHOST:8080/v1/",
  "localhost:8080/v1/chat/completions",
  "http://localhost:8080/completion",
  "http://localhost:8080/#/chat",
])("%j is the same server", (typed) => {
  expect(normalizeServerUrl(typed)).toBe("http://localhost:8080");
});

it.each([
  ["https://example.com/llm/v1/", "https://example.com/llm"],
  ["example.com/v1/llm", "http://example.com/v1/llm"],
  ["[::1]:8080", "http://[::1]:8080"],
])("%s keeps its scheme, host and prefix", (typed, root) => {
  expect(normalizeServerUrl(typed)).toBe(root);
});

it.each(["", "8080", ":8080", "a b", "ftp://a", "http://", "http:/a", "http//a", "a:99999", "/a.gguf", "./a.gguf"])(
  "%j is refused",
  (typed) => {
    expect(() => normalizeServerUrl(typed)).toThrow(UsageError);
  },
);

it("refuses a password without repeating it", () => {
  expect(() => normalizeServerUrl("http://me:hunter2@localhost")).toThrow(/^(?!.*hunter2).*CURB_API_KEY/);
});
