import { existsSync } from "node:fs";
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { literally } from "../../core/patterns.js";
import { copyPaths, outputOf } from "./output-of.js";
import { environmentOf, type Files } from "./task.js";

export interface Python {
  readonly path: string;
  /** Such as "3.12". */
  readonly version: string;
  /** The folders of its installed packages, in the order in which it searches them. */
  readonly sites: readonly string[];
}

const DESCRIBE = `import json, os, site, sys
known = site.getsitepackages() + [site.getusersitepackages()]
sites = [path for path in sys.path if path in known and os.path.isdir(path)]
print(json.dumps({"path": sys.executable, "version": "%d.%d" % sys.version_info[:2], "sites": sites}))`;

/** The commands that packages declare, such as `pytest`. The original's would start the original's interpreter. */
const WRITE_SCRIPTS = `import importlib.metadata, os, shlex, sys
for package in importlib.metadata.distributions():
    for entry in package.entry_points:
        path = os.path.join(os.path.dirname(sys.executable), os.path.basename(entry.name))
        if entry.group == "console_scripts" and not os.path.lexists(path):
            code = "import importlib.metadata as m, sys; del sys.path[0]; sys.argv[0] = %r; " % entry.name
            code += "sys.exit(m.EntryPoint(%r, %r, %r).load()())" % (entry.name, entry.value, entry.group)
            with open(path, "w") as script:
                script.write('#!/bin/sh\\nexec %s -c %s "$@"\\n' % (shlex.quote(sys.executable), shlex.quote(code)))
            os.chmod(path, 0o755)`;

/** The files in which installers record where an editable package lies. */
const EDITABLE = /\.pth$|\.egg-link$|^_+editable.*\.py$/;

const TOP_MODULE = /^(?:src\/)?([^/]+(?=\/__init__\.py$)|[^/]+\.py$)/;

/** The first of these programs that runs, and has one of these versions. */
export async function findPython(
  programs: readonly string[],
  signal: AbortSignal,
  versions?: readonly string[],
): Promise<Python | undefined> {
  for (const program of programs) {
    const python = await outputOf([program, "-B", "-c", DESCRIBE], { cwd: tmpdir(), signal }).then(
      (output): Python => JSON.parse(output.toString().trim().split("\n").at(-1) as string),
      () => signal.throwIfAborted(),
    );
    if (python && (versions?.includes(python.version) ?? true)) return python;
  }
  return undefined;
}

/**
 * Makes a virtual environment beside the workspace, with a copy of the interpreter's packages, in which the project
 * is imported from the workspace alone. `checkout` is where editable installs point. Returns its folder of packages.
 */
export async function makeEnvironment(
  python: Python,
  files: Files,
  workspace: string,
  signal: AbortSignal,
  checkout?: string,
): Promise<string> {
  const folder = environmentOf(workspace);
  await outputOf([python.path, "-B", "-m", "venv", "--without-pip", folder], { cwd: tmpdir(), signal });
  const site = join(folder, "lib", (await readdir(join(folder, "lib")))[0] as string, "site-packages");
  const roots = [join(workspace, "src"), workspace].filter((root) => existsSync(root));
  const taken = new Set(["__pycache__", ...installedCopies(python, files).map((path) => basename(path))]);
  for (const source of python.sites) {
    const names = (await readdir(source)).filter((name) => !taken.has(name));
    for (const name of names) taken.add(name);
    const paths = names.map((name) => join(source, name));
    await copyPaths(paths, site, signal);
  }
  if (checkout) await redirectEditables(site, checkout, workspace);
  await writeFile(join(site, "workspace.pth"), `${roots.join("\n")}\n`);
  await outputOf([join(folder, "bin", "python"), "-I", "-B", "-c", WRITE_SCRIPTS], { signal });
  return site;
}

/** The interpreter's packages that have the name of one of the project's. They may hold a task's answer. */
export function installedCopies({ sites }: Python, files: Files): string[] {
  const modules = [...files.keys()].flatMap((path) => TOP_MODULE.exec(path)?.[1] ?? []);
  return sites.flatMap((site) => modules.map((name) => join(site, name))).filter((path) => existsSync(path));
}

async function redirectEditables(site: string, checkout: string, workspace: string): Promise<void> {
  const mention = new RegExp(`${literally(checkout)}(?![\\w.-])`, "g");
  for (const path of (await readdir(site)).filter((name) => EDITABLE.test(name)).map((name) => join(site, name))) {
    const text = await readFile(path, "utf8");
    // The copy may be a link to the original.
    await rm(path);
    await writeFile(
      path,
      text.replace(mention, () => workspace),
    );
  }
}
