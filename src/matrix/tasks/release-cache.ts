import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { statePaths } from "../../config/paths.js";
import { CurbError, messageOf, UsageError } from "../../core/errors.js";
import { digestOf } from "../../core/text.js";
import { outputOf } from "./output-of.js";
import { findPython, installedCopies, makeEnvironment, type Python } from "./python-environment.js";
import { type Release, releaseName } from "./releases.js";
import { type BuildHooks, type Files, itemsOf, type Trial, writeOut } from "./task.js";
import { readItems } from "./task-folder.js";

/** A release's notes and manual describe what its code should do, fixes included. */
const NOTES = /^(docs?\/|(change|history|news|release)[^/.]*(\.(md|rst|txt))?$)/i;
const ARCHIVE = "archive";
const PACKAGES = "packages";

/** A release as it was published, less its notes, and what each trial on it has in common. */
interface OpenRelease {
  readonly files: Files;
  readonly trial: Required<Pick<Trial, "install" | "hidden" | "cpuSeconds" | "memoryGb">>;
}

/** By folder in the cache, so that the tasks of a release share its files in memory. */
const opened = new Map<string, Promise<OpenRelease>>();

/** Downloads the release and what its tests need, unless curb's cache has them. */
export function openRelease(release: Release, hooks: BuildHooks): Promise<OpenRelease> {
  const cache = join(dirname(statePaths(process.env).models), "releases");
  const key = join(cache, `${releaseName(release)}-${digestOf(release.requirements.join("\n")).slice(0, 8)}`);
  const opening = opened.get(key) ?? open(release, key, hooks);
  opened.set(key, opening);
  return opening;
}

async function open(release: Release, key: string, hooks: BuildHooks): Promise<OpenRelease> {
  const name = releaseName(release);
  const programs = [...release.python.map((version) => `python${version}`), "python3"];
  const python = await findPython(programs, hooks.signal, release.python);
  if (!python) throw new UsageError(`${name} needs Python ${release.python.join(" or ")}: put ${programs[0]} on PATH.`);
  const folder = `${key}-python${python.version}`;
  if (!existsSync(folder)) {
    hooks.say(`Downloading ${name} and what its tests need, into ${folder}.`);
    await download(release, python, folder, hooks.signal).catch((error: unknown) => {
      hooks.signal.throwIfAborted();
      throw new CurbError(`Cannot get ${name} with pip (${messageOf(error)}): mend that, then run the command again.`);
    });
  }
  const files = await unpack(join(folder, ARCHIVE), hooks.signal);
  const install = async (workspace: string, signal: AbortSignal): Promise<void> => {
    const site = await makeEnvironment({ ...python, sites: [join(folder, PACKAGES)] }, files, workspace, signal);
    // Some packages ask for their own version as they are imported.
    const metadata = `Metadata-Version: 2.1\nName: ${release.package}\nVersion: ${release.version}\n`;
    const record = `${release.package.replaceAll("-", "_")}-${release.version}.dist-info/METADATA`;
    await writeOut({ items: itemsOf("", { [record]: metadata }) }, "", site);
  };
  const hidden = [dirname(key), ...installedCopies(python, files)];
  return { files, trial: { install, hidden, cpuSeconds: 100, memoryGb: 4 } };
}

/** The folder appears whole or not at all. pip keeps no copy of its own, where a model could find the answer. */
async function download(release: Release, python: Python, folder: string, signal: AbortSignal): Promise<void> {
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}.part-`);
  const env = { ...process.env, PIP_REQUIRE_VIRTUALENV: "0", PIP_USER: "0" };
  const pip = (...args: string[]): Promise<Buffer> =>
    outputOf([python.path, "-m", "pip", "--no-cache-dir", "--no-input", "--disable-pip-version-check", ...args], {
      cwd: draft,
      env,
      signal,
    });
  try {
    const wanted = `${release.package}==${release.version}`;
    await pip("download", "--no-deps", `--no-binary=${release.package}`, `--dest=${ARCHIVE}`, wanted);
    await mkdir(join(draft, PACKAGES));
    if (release.requirements.length > 0) await pip("install", `--target=${PACKAGES}`, ...release.requirements);
    await rename(draft, folder).catch((error: unknown) => {
      // Another run may have been first.
      if (!existsSync(folder)) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function unpack(folder: string, signal: AbortSignal): Promise<Files> {
  const [archive = ""] = await readdir(folder);
  const copy = await mkdtemp(join(tmpdir(), "curb-release-"));
  try {
    await outputOf(["tar", "-xf", join(folder, archive), "--strip-components=1", "-C", copy], { signal });
    const kept = readItems(copy).filter(({ kind, path }) => kind !== "folder" && !NOTES.test(path));
    return new Map(kept.map((item) => [item.path, item]));
  } finally {
    await rm(copy, { recursive: true, force: true });
  }
}
