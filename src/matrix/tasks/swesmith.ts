import { z } from "zod";
import { readRows } from "./json-lines.js";
import { brokenBy, patchedFiles } from "./patch.js";
import { PYTHON_JUDGE_ITEMS, pythonJudge } from "./python-judge.js";
import { withoutNewComments } from "./python-source.js";
import { openRelease } from "./release-cache.js";
import { type Release, releasesFor } from "./releases.js";
import { type BuildHooks, type Exercise, type Item, itemText, type Recipe, under } from "./task.js";
import { isTestSetup } from "./test-command.js";

const INSTANCE = /^([\w.-]+)\.([\w-]+)$/;

const rowSchema = z.object({
  instance_id: z.string().regex(INSTANCE, "not of the form REPOSITORY.BUG"),
  bug_patch: z.string(),
  hunks: z.int().min(1),
  failing_test_files: z.array(z.string()),
});

/** SWE-smith's bugs, each a patch that breaks a package's release. A bug's id is its place in the file, from 1. */
export function loadSweSmith(path: string): Recipe[] {
  const releaseOf = releasesFor(path);
  return readRows(path, rowSchema, "give a file of SWE-smith's bugs, with a line a bug").flatMap((row, index) => {
    const [, repository = "", bug] = INSTANCE.exec(row.instance_id) as RegExpExecArray;
    const release = releaseOf(repository);
    const isRun = (file: string): boolean => release.suite.some((part) => `${file}/`.startsWith(`${part}/`));
    if (release.suite.length > 0 && !row.failing_test_files.some(isRun)) return [];
    const about = { name: `swesmith-${release.package}-${bug}`, folder: path };
    const build = async (hooks: BuildHooks): Promise<Exercise> => ({
      ...about,
      ...(await plantBug(row.bug_patch, release, path, hooks)),
    });
    return { ...about, id: index + 1, hunks: row.hunks, build };
  });
}

async function plantBug(
  patch: string,
  release: Release,
  set: string,
  hooks: BuildHooks,
): Promise<Omit<Exercise, "name" | "folder">> {
  const { files, trial } = await openRelease(release, hooks);
  const changes: Item[] = [];
  for (const item of patchedFiles(files, patch)) {
    const isPython = item.kind === "file" && item.path.endsWith(".py");
    const plain = isPython && (await withoutNewComments(itemText(item), itemText(files.get(item.path))));
    changes.push(isPython ? { ...item, content: Buffer.from(plain as string) } : item);
  }
  const tests = [...files.values()].filter(
    ({ path }) => isTestSetup(path) && !changes.some((item) => item.path === path),
  );
  const args = [...release.runner, ...release.suite];
  return {
    items: [...brokenBy(files, changes), ...under("judge/", tests), ...PYTHON_JUDGE_ITEMS],
    trial: { ...trial, ...pythonJudge(args), test: ["python", ...args], hidden: [...trial.hidden, set] },
    needsFailingTest: true,
    promptFor: (failingTest) =>
      `\`${failingTest}\` fails. Find the bug in this package and fix it, and don't change the tests.`,
  };
}
