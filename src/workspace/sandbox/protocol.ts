/** All paths are absolute. */
export interface SandboxOptions {
  /** With links resolved. */
  readonly workspace: string;
  /** The top of the workspace's repository, in all of which secrets are hidden. */
  readonly repository?: string;
  /** Further folders that commands may write. */
  readonly folders: readonly string[];
  /** What commands may reach: a name or an address, with a port or without. */
  readonly hosts: readonly string[];
  /** The variables that commands get although they hold credentials. */
  readonly variables?: readonly string[];
  /** curb's own files and folders, which commands can't see. */
  readonly state: readonly string[];
  /** Further paths that commands can't change. */
  readonly readOnly: readonly string[];
  /** Where a protected file goes that a command created. */
  readonly setAside: string;
}

export interface HelperWork {
  /** As the model wrote it. */
  readonly command: string;
  /** What bash runs for it. */
  readonly script: string;
  /** The command's own `PATH` and `LD_LIBRARY_PATH`, which hold only inside. */
  readonly searchPaths: Readonly<Record<string, string | undefined>>;
  /** Leaves only the temporary folder writable. */
  readonly readOnly: boolean;
  /** For a line that only looks: its programs. It sees those and the workspace, and git sees the repository. */
  readonly looksWith?: readonly string[];
  /** Opens git's folder, apart from what decides which programs git runs. Only for `commit` do the hooks run. */
  readonly writesGit?: "stage" | "commit";
}

/** What the sandbox saw of one command. */
export interface Findings {
  /** Paths that it tried to change, and could not. Programs try many such things in passing. */
  readonly writes: readonly string[];
  /** `host:port` of each refused connection. */
  readonly hosts: readonly string[];
  /** The hidden paths that the command names. */
  readonly named: readonly string[];
  /** All that was hidden from it. */
  readonly hidden: readonly string[];
  /** Protected files that it created, and where each is now. */
  readonly planted: readonly { readonly path: string; readonly movedTo: string }[];
}

/** The calls that the host process takes. */
export interface HostCalls {
  start(options: SandboxOptions): Promise<void>;
  /** A bash line that runs the work in the sandbox. */
  wrap(key: string, work: HelperWork): Promise<string>;
  finish(key: string): Promise<Findings>;
}

export interface Request {
  readonly id: number;
  readonly name: keyof HostCalls;
  readonly args: unknown[];
}

export interface HelperAnswer {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: string;
}
