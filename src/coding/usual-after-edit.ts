import { join } from "node:path";
import { isRecord, parseJson } from "../core/json.js";
import type { AfterEditEntry } from "../tools/after-edit.js";
import { decodeText, loadForChange, statIfPresent } from "../workspace/files/text-file.js";

/** The text of a file at the top of the project. */
type Read = (name: string) => Promise<string | undefined>;

const SCRIPTS = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}";

/** Gives a program the changed files as its arguments, whatever their names hold. */
function onFiles(program: string): string {
  return `printf %s "$CURB_FILES" | tr '\\n' '\\0' | xargs -0 ${program}`;
}

/** Entries for the formatters and checkers that a project's own files name. Formatters come first. */
export async function usualAfterEdit(workspace: string): Promise<AfterEditEntry[]> {
  const read: Read = async (name) => {
    const stats = await statIfPresent(join(workspace, name));
    return stats && loadForChange(join(workspace, name), name, stats).then(decodeText, () => undefined);
  };
  const has = async (...names: string[]): Promise<boolean> =>
    (await Promise.all(names.map(read))).some((text) => text !== undefined);
  const manifest = parseJson((await read("package.json")) ?? "");
  const uses = (name: string): boolean =>
    isRecord(manifest) &&
    [manifest.dependencies, manifest.devDependencies].some((list) => isRecord(list) && name in list);
  const pyproject = (await read("pyproject.toml")) ?? "";
  const configures = (tool: string): boolean => new RegExp(`^\\[tool\\.${tool}[.\\]]`, "m").test(pyproject);
  const python = (await has("uv.lock")) ? "uv run " : (await has("poetry.lock")) ? "poetry run " : "";
  const hasRuff = configures("ruff") || (await has("ruff.toml", ".ruff.toml"));
  const formatsWithRuff =
    configures("ruff\\.format") || /\bruff-format\b/.test((await read(".pre-commit-config.yaml")) ?? "");

  const candidates: (readonly [applies: boolean, files: string, command: string])[] = [
    [uses("@biomejs/biome"), SCRIPTS, onFiles("npx biome check --write --no-errors-on-unmatched")],
    [uses("prettier"), SCRIPTS, onFiles("npx prettier --write")],
    [uses("eslint"), SCRIPTS, onFiles("npx eslint")],
    // In a monorepo the compiler is often declared further up.
    [await has("tsconfig.json"), "**/*.{ts,tsx,mts,cts}", "npx --no -- tsc --noEmit"],
    [configures("black"), "**/*.py", onFiles(`${python}black --quiet`)],
    [formatsWithRuff && !configures("black"), "**/*.py", onFiles(`${python}ruff format --force-exclude`)],
    [hasRuff, "**/*.py", onFiles(`${python}ruff check --force-exclude --output-format concise`)],
    [configures("mypy") || (await has("mypy.ini", ".mypy.ini")), "**/*.py", onFiles(`${python}mypy`)],
    [await has("go.mod"), "**/*.go", `${onFiles("gofmt -w")} && go vet ./...`],
    [await has("Cargo.toml"), "**/*.rs", "cargo check --quiet --message-format short"],
  ];
  return candidates.filter(([applies]) => applies).map(([, files, command]) => ({ files, command }));
}
