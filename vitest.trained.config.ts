import { defineConfig } from "vitest/config";

// Downloads trained models, and runs one at a time.
export default defineConfig({
  test: {
    include: ["test/trained/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    fileParallelism: false,
    reporters: "verbose",
    testTimeout: 7_200_000,
    hookTimeout: 7_200_000,
  },
});
