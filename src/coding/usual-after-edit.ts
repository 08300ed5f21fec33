import { join } from "node:path";
import { isRecord, parseJson } from "../core/json.js";
import type { AfterEditEntry } from "../tools/after-edit.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";
import { foldersUpTo } from "../workspace/repository.js";

const SCRIPTS = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}";

/** Gives a program the changed files as its arguments, whatever their names hold. */
function onFiles(program: string): string {
  return `printf %s "$CURB_FILES" | tr '\\n' '\\0' | xargs -0 ${program}`;
}

/** Entries for the formatters and checkers that a project's own files name. Formatters come first. */
export async function usualAfterEdit(workspace: string, root: string = workspace): Promise<AfterEditEntry[]> {
  // A monorepo declares most of its tools further up. The nearest file comes first.
  const readAll = async (name: string): Promise<string[]> => {
    const texts = await Promise.all(foldersUpTo(root, workspace).map((folder) => textOf(join(folder, name))));
    return texts.filter((text) => text !== undefined);
  };
  const has = async (...names: string[]): Promise<boolean> => (await Promise.all(names.map(readAll))).flat().length > 0;
  const manifests = (await readAll("package.json")).map(parseJson).filter(isRecord);
  const uses = (name: string): boolean =>
    manifests
      .flatMap((each) => [each.dependencies, each.devDependencies])
      .some((list) => isRecord(list) && name in list);
  const [tsconfig] = await readAll("tsconfig.json");
  // Without --build, a config that only refers to others checks no file.
  const tsc = /"references"\s*:\s*\[\s*\{/.test(tsconfig ?? "") ? "tsc --build" : "tsc --noEmit";
  const pyproject = (await readAll("pyproject.toml")).join("\n");
  const configures = (tool: string): boolean => new RegExp(`^\\[tool\\.${tool}[.\\]]`, "m").test(pyproject);
  const python = (await has("uv.lock")) ? "uv run " : (await has("poetry.lock")) ? "poetry run " : "";
  const hasRuff = configures("ruff") || (await has("ruff.toml", ".ruff.toml"));
  const formatsWithRuff =
    configures("ruff\\.format") || /\bruff-format\b/.test((await readAll(".pre-commit-config.yaml")).join("\n"));

  const candidates: (readonly [applies: boolean, files: string, command: string])[] = [
    [uses("@biomejs/biome"), SCRIPTS, onFiles("npx --no -- biome check --write --no-errors-on-unmatched")],
    [uses("prettier"), SCRIPTS, onFiles("npx --no -- prettier --write")],
    [uses("eslint"), SCRIPTS, onFiles("npx --no -- eslint")],
    [tsconfig !== undefined, "**/*.{ts,tsx,mts,cts}", `npx --no -- ${tsc}`],
    [configures("black"), "**/*.py", onFiles(`${python}black --quiet`)],
    [formatsWithRuff && !configures("black"), "**/*.py", onFiles(`${python}ruff format --force-exclude`)],
    [hasRuff, "**/*.py", onFiles(`${python}ruff check --force-exclude --output-format concise`)],
    [configures("mypy") || (await has("mypy.ini", ".mypy.ini")), "**/*.py", onFiles(`${python}mypy`)],
    [await has("go.mod"), "**/*.go", `${onFiles("gofmt -w")} && go vet ./...`],
    [await has("Cargo.toml"), "**/*.rs", "cargo check --quiet --message-format short"],
  ];
  return candidates.filter(([applies]) => applies).map(([, files, command]) => ({ files, command }));
}

async function textOf(path: string): Promise<string | undefined> {
  const stats = await statIfPresent(path);
  return stats && loadForChange(path, path, stats).then(decodeText, () => undefined);
}
