import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import type { ToolCall, ToolResult } from "../../src/core/calls.js";
import { builtinTools } from "../../src/tools/builtin.js";
import { outputCharsFor } from "../../src/tools/output/limits.js";
import { Toolbox, type ToolboxOptions } from "../../src/tools/toolbox.js";
import { Jobs } from "../../src/workspace/process/jobs.js";

export type Files = Readonly<Record<string, string | Buffer>>;

export function call(name: string, args: ToolCall["args"] = {}): ToolCall {
  return { name, args };
}

/** A temporary workspace, with an empty parent folder to stand for the world outside, and a toolbox on it. */
export class Fixture {
  readonly outside = realpathSync(mkdtempSync(join(tmpdir(), "curb-tools-")));
  readonly root = join(this.outside, "workspace");
  readonly outputDir = join(this.outside, "session", "outputs");
  readonly warnings: string[] = [];
  readonly toolbox: Toolbox;

  constructor(files: Files = {}, options: Partial<ToolboxOptions> = {}) {
    onTestFinished(() => rmSync(this.outside, { recursive: true, force: true }));
    mkdirSync(this.root);
    for (const [name, content] of Object.entries(files)) this.put(name, content);
    this.toolbox = new Toolbox({
      tools: builtinTools({ escapeFlag: true, terse: true }),
      workspace: this.root,
      permissions: { yes: true, allow: [] },
      outputDir: this.outputDir,
      warn: (message) => this.warnings.push(message),
      ...options,
    });
  }

  path(name: string): string {
    return join(this.root, name);
  }

  put(name: string, content: string | Buffer): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
  }

  text(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  async step(calls: readonly ToolCall[], signal = new AbortController().signal): Promise<ToolResult[]> {
    const results: ToolResult[] = [];
    for await (const event of this.toolbox.run(calls, signal)) {
      if (event.type === "finished") results.push(event.result);
    }
    return results;
  }

  /** A step of one call. */
  async run(name: string, args: ToolCall["args"] = {}, signal?: AbortSignal): Promise<ToolResult> {
    return (await this.step([call(name, args)], signal))[0] as ToolResult;
  }
}

/** With the tools that a capable model gets, at a context of 64K. */
export function lightFixture(files: Files = {}, options: Partial<ToolboxOptions> = {}, jobs = new Jobs()): Fixture {
  onTestFinished(() => jobs.close());
  const tools = builtinTools({ escapeFlag: false, jobs });
  return new Fixture(files, { tools, maxOutputChars: outputCharsFor(65_536), ...options });
}

/** A zombie is dead too: in a container nothing may reap it. */
export function isRunning(pid: string): boolean {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid.trim()], { encoding: "utf8" }).stdout.trim());
}

export function failure(pattern: string | RegExp): object {
  return {
    ok: false,
    output: typeof pattern === "string" ? expect.stringContaining(pattern) : expect.stringMatching(pattern),
  };
}

export function numberedLines(count: number): string {
  return Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");
}

export function manyFiles(count: number, name: (index: number) => string, content = ""): Files {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), content]));
}
