import { defineConfig } from "vitest/config";

const ENGINES = "test/**/*.engines.test.ts";
const shared = { maxWorkers: "100%", testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...shared,
          name: "fast",
          include: ["test/**/*.test.ts"],
          exclude: [ENGINES, "test/{hardware,trained,clients}/**"],
        },
      },
      { test: { ...shared, name: "engines", include: [ENGINES], globalSetup: "test/support/build.ts" } },
    ],
  },
});
