import { defineConfig } from "vitest/config";

// Runs the test runners that are too heavy for `npm test`, under scripts/with-runners.sh.
export default defineConfig({
  test: { include: ["test/runners/*.test.ts"], reporters: "verbose", testTimeout: 600_000 },
});
