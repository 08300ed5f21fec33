import { join } from "node:path";
import { expect, test } from "vitest";
import { claimFolder } from "../../src/matrix/store.js";
import { tempFolder } from "../support/workspace.js";

test("a folder that another bench holds is told from one that can't be written", async () => {
  const folder = tempFolder({ file: "" });
  const unlock = await claimFolder(folder);
  await expect(claimFolder(folder)).rejects.toThrow("is in use by another bench");
  unlock();
  await expect(claimFolder(join(folder, "file/out"))).rejects.toThrow("can't be written (ENOTDIR");
});
