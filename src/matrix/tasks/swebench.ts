import { posix } from "node:path";
import { z } from "zod";
import { readRows } from "./json-lines.js";
import { brokenBy, patchedFiles } from "./patch.js";
import { PYTHON_JUDGE_ITEMS, pythonJudge } from "./python-judge.js";
import { withoutFunctions } from "./python-source.js";
import { openRelease } from "./release-cache.js";
import { type Release, releasesFor } from "./releases.js";
import {
  type BuildHooks,
  type Exercise,
  type Files,
  type Item,
  itemsOf,
  itemText,
  type Recipe,
  TaskFlaw,
  under,
} from "./task.js";

const INSTANCE = /^[\w.-]+__([\w.-]+-(\d+))$/;

const rowSchema = z.object({
  instance_id: z.string().regex(INSTANCE, "not of the form OWNER__REPOSITORY-NUMBER"),
  problem_statement: z.string().trim().min(1),
  patch: z.string(),
  release: z.string(),
  labels: z.array(z.string().regex(/^\w+(\.\w+)*$/, "not the dotted name of a test or its module")).min(1),
});
type Row = z.infer<typeof rowSchema>;

/** A file of judging tests. `label` names it to the runner, and starts the id of each of its tests. */
interface TestModule {
  readonly path: string;
  readonly label: string;
}

/** SWE-bench tasks, each made by taking its fix out of a later release. A task's id is the number in its name. */
export function loadSweBench(path: string): Recipe[] {
  const releaseOf = releasesFor(path);
  const fix = "give SWE-bench tasks that have a release and labels, as docs/bench.md describes";
  return readRows(path, rowSchema, fix).map((row) => {
    const [, name, id] = INSTANCE.exec(row.instance_id) as RegExpExecArray;
    const about = { name: `swebench-${name}`, folder: path };
    const release = releaseOf(row.release);
    return { ...about, id: Number(id), build: (hooks) => takeFixOut(row, release, about, hooks) };
  });
}

async function takeFixOut(
  row: Row,
  release: Release,
  about: Pick<Exercise, "name" | "folder">,
  hooks: BuildHooks,
): Promise<Exercise> {
  const { files, trial } = await openRelease(release, hooks);
  const changes = patchedFiles(files, row.patch, { reverse: true });
  const found = row.labels.map((label) => moduleOf(label, release, files));
  const modules = [...new Map(found.map((module) => [module.path, module])).values()];
  // A module's models and fixtures lie beside it.
  const folders = modules.map(({ path }) => `${posix.dirname(path)}/`);
  const tests = [...files.values()].filter(
    ({ path }) => folders.some((folder) => path.startsWith(folder)) && !changes.some((item) => item.path === path),
  );
  const argsFor = (some: readonly TestModule[]): string[] => [...release.runner, ...some.map(({ label }) => label)];
  const items = [...brokenBy(files, changes), ...under("judge/", tests), ...PYTHON_JUDGE_ITEMS];
  return {
    ...about,
    items,
    trial: { ...trial, ...pythonJudge(argsFor(modules)), hidden: [...trial.hidden, about.folder] },
    drawable: true,
    promptFor: () => `Change the code to resolve this issue.\n\n${row.problem_statement.replaceAll("\r\n", "\n")}`,
    async hideTests(failing, passing) {
      // A module in which nothing passes may show the answer in its imports.
      const kept = modules.filter(({ label }) => passing.some((id) => id.startsWith(label)));
      const names = new Set(failing.map(functionOf));
      const shown = new Map<string, Item[]>(modules.map(({ path }) => [`files/${path}`, []]));
      for (const { path } of kept) {
        shown.set(
          `files/${path}`,
          itemsOf("files/", { [path]: await withoutFunctions(itemText(files.get(path)), names) }),
        );
      }
      return {
        items: items.flatMap((item) => shown.get(item.path) ?? item),
        olderTests: kept.length > 0 ? ["python", ...argsFor(kept)] : undefined,
      };
    },
  };
}

/** A label may go on to name a class and a method. Django's start at its folder of tests. */
function moduleOf(label: string, { runner }: Release, files: Files): TestModule {
  for (const parts = label.split("."); parts.length > 0; parts.pop()) {
    const path = ["", "tests/"].map((root) => `${root}${parts.join("/")}.py`).find((each) => files.has(each));
    if (path) return { path, label: runner.includes("pytest") ? path : parts.join(".") };
  }
  throw new TaskFlaw(`its release has no test ${label}.`);
}

/** From pytest's `path::Class::name[case]`, or unittest's `module.Class.name`. */
function functionOf(id: string): string {
  return id.replace(/\[.*/s, "").split(/[.:]/).at(-1) as string;
}
