import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { codeOf } from "../../core/errors.js";
import { isInside } from "../files/paths.js";
import { locate, protectedPlaces } from "../protected.js";
import { CREDENTIAL_PATHS, isSecret } from "../secrets.js";
import type { SandboxOptions } from "./protocol.js";
import { ancestorsOf, namedPaths } from "./reach.js";
import { GuardScanner } from "./scan.js";

/** Reaches `~/code/project/.env`. macOS would put up a dialog for each of `Desktop` and `Documents`. */
const HOME_DEPTH = process.platform === "darwin" ? 1 : 3;

/** The paths that one command is kept from. All exist, with links resolved. */
export interface Guarded {
  readonly hidden: readonly string[];
  readonly readOnly: readonly string[];
  /** The hidden paths that the command names. */
  readonly named: readonly string[];
}

export class Policy {
  /** Places that no command may change, create or replace, whether or not they exist. */
  readonly places: readonly string[];
  readonly #scanner = new GuardScanner();

  constructor(private readonly options: SandboxOptions) {
    const { workspace, folders, state, readOnly } = options;
    const places = [...protectedPlaces(workspace), ...inHome(CREDENTIAL_PATHS), ...state, ...readOnly];
    this.places = places.filter((place) => [workspace, ...folders].some((folder) => isInside(folder, place)));
  }

  /** For a line that can change nothing, and sees little more than what lies below `top`. */
  async hiddenBelow(top: string, command: string): Promise<Guarded> {
    const { workspace, state } = this.options;
    const { secrets } = this.#scanner.scan(workspace, Infinity);
    const hidden = await existing(workspace, [
      ...secrets,
      ...this.#secretsAround(top),
      ...inHome(CREDENTIAL_PATHS),
      ...state,
    ]);
    const named = (await namedPaths(command, workspace)).filter((path) => hidden.some((at) => isInside(at, path)));
    return { hidden, readOnly: [], named };
  }

  /** `temporary` is the command's own folder, where nothing is a secret. */
  async guardedFrom(command: string, temporary: string): Promise<Guarded> {
    const { workspace, repository = workspace, folders, state, readOnly } = this.options;
    // Only the top of an added folder: deeper down, a package cache has repositories that its owner must write.
    const writable = [this.#scanner.scan(workspace, Infinity), ...folders.map((at) => this.#scanner.scan(at, 1))];
    const named = await namedPaths(command, workspace);
    const secrets = [
      ...writable.flatMap((found) => found.secrets),
      ...this.#secretsAround(repository),
      ...ancestorsOf(workspace).flatMap((folder) => this.#scanner.scan(folder, 1).secrets),
      ...this.#scanner.scan(homedir(), HOME_DEPTH, (folder) => !basename(folder).startsWith(".")).secrets,
      ...named.filter((path) => isSecret(path) && !isInside(temporary, path) && isFile(path)),
    ];
    const hidden = await existing(workspace, [...secrets, ...inHome(CREDENTIAL_PATHS), ...state]);
    return {
      hidden,
      readOnly: [
        ...(await existing(workspace, [
          ...writable.flatMap((found) => found.protected),
          ...protectedPlaces(workspace),
        ])),
        ...readOnly.filter(mayExist),
      ],
      named: named.filter((path) => hidden.some((at) => isInside(at, path))),
    };
  }

  #secretsAround(top: string): string[] {
    const { workspace } = this.options;
    return top === workspace ? [] : this.#scanner.scan(top, Infinity, (folder) => folder !== workspace).secrets;
  }
}

function inHome(names: readonly string[]): string[] {
  return names.map((name) => join(homedir(), name));
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** What can't be looked at now may be opened by the command. The library then hides the folder above it. */
function mayExist(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return codeOf(error) === "EACCES";
  }
}

async function existing(workspace: string, places: readonly string[]): Promise<string[]> {
  return [...new Set((await locate(workspace, places.filter(mayExist))).values())];
}
