import { defineConfig } from "vitest/config";

// Runs other people's agents against curb, under scripts/with-clients.sh.
export default defineConfig({
  test: {
    include: ["test/clients/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    fileParallelism: false,
    reporters: "verbose",
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
