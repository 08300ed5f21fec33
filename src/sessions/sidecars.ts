import { mkdir, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../core/json.js";
import { cannotSave } from "./errors.js";
import { replaceFile } from "./replace-file.js";

const sidecarSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  startedAt: z.string(),
  goal: z.string(),
  type: z.string(),
  toolsUsed: z.array(z.string()),
  steps: z.int(),
  /** With no error either, the subagent is running or its process was killed. */
  result: z.string().nullable(),
  error: z.string().nullable(),
});

/** What one subagent did. */
export type Sidecar = z.infer<typeof sidecarSchema>;

export async function writeSidecar(sessionFolder: string, sidecar: Sidecar): Promise<void> {
  const folder = join(sessionFolder, "subagents");
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((error: unknown) =>
    Promise.reject(cannotSave(folder, error)),
  );
  await replaceFile(join(folder, `${sidecar.id}.json`), `${JSON.stringify(sidecar, null, 2)}\n`);
}

/** In the order in which they started. */
export async function readSidecars(sessionFolder: string, warn: (message: string) => void): Promise<Sidecar[]> {
  const folder = join(sessionFolder, "subagents");
  const sidecars: Sidecar[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    if (!name.endsWith(".json")) continue;
    const path = join(folder, name);
    const { data } = sidecarSchema.safeParse(parseJson(new TextDecoder().decode(await readFile(path))));
    if (data) sidecars.push(data);
    else warn(`${path} is damaged or from a newer curb, so it is not shown.`);
  }
  return sidecars.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}
