import { defineConfig } from "vitest/config";

// Each needs something that CI lacks: docs/engines.md says what.
export default defineConfig({
  test: {
    include: ["test/hardware/*.test.ts"],
    globalSetup: "test/support/build.ts",
    env: { GGML_VK_VISIBLE_DEVICES: "0" },
    reporters: "verbose",
    testTimeout: 600_000,
  },
});
