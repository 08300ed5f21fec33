import { defineConfig } from "vitest/config";

const ENGINES = "test/**/*.engines.test.ts";
const SLOW = "test/**/*.slow.test.ts";
const timeouts = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 10_000 } } };

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      {
        test: {
          ...timeouts,
          name: "fast",
          include: ["test/**/*.test.ts"],
          exclude: [ENGINES, SLOW, "test/{hardware,trained,clients}/**"],
        },
      },
      { test: { ...timeouts, name: "slow", include: [SLOW] } },
      { test: { ...timeouts, name: "engines", include: [ENGINES], globalSetup: "test/support/build.ts" } },
    ],
  },
});
