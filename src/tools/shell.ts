import { z } from "zod";
import { ToolError } from "../core/errors.js";
import type { Jobs } from "../workspace/process/jobs.js";
import { runCommand } from "../workspace/process/run-command.js";
import { controlJob, jobAdvice, parseJobRequest } from "./commands/job-control.js";
import { conclude, describeEnding } from "./commands/report.js";
import { defineTool } from "./define-tool.js";
import { offeredIf } from "./offered.js";
import { liveOutput } from "./output/live-output.js";
import { presentOutput } from "./output/present.js";
import { runCheck } from "./test-reports/run-check.js";
import type { Tool, ToolContext } from "./tool.js";

const DEFAULT_TIMEOUT_SECONDS = 120;
export const MAX_TIMEOUT_SECONDS = 1800;
const SLEEP = /(?:^|[\n;&|({]|\b(?:do|then|else))[ \t]{0,40}sleep[ \t]/;
const MOVED = "[The next command starts in the project's root again.]\n";
const NARROWED = "[Only the tests that were failing ran.]\n";

const DESCRIPTION =
  "Run a bash command, with no input. Each starts in the project's root. It is killed after timeout seconds " +
  `(default ${DEFAULT_TIMEOUT_SECONDS}). With background, or a final &, it becomes a job: then the whole command ` +
  '"jobs %1" shows its new output, "wait %1" waits for it, "kill %1" stops it, and "jobs" lists all.';

interface ShellArgs {
  readonly command: string;
  readonly timeout?: number;
  readonly background?: boolean;
}

export function shellTool(terse: boolean, jobs: Jobs): Tool {
  const tool = defineTool({
    name: "shell",
    description: terse ? "Run a command." : DESCRIPTION,
    unlisted: terse ? ["timeout"] : undefined,
    schema: z.object({
      command: z.string(),
      timeout: z.number().optional(),
      ...offeredIf(!terse, { background: z.boolean().optional() }),
    }),
    effects: "execute",
    access({ command }) {
      if (command.trim() === "") throw new ToolError("The command is empty. Give a command to run.");
      if (command.includes("\0")) throw new ToolError("A command can't hold a NUL character. Leave it out.");
      return { command, ...(parseJobRequest(command) && { harmless: true }) };
    },
    run: (args, context) => shell(args, jobs, context),
  });
  return { ...tool, waits: ({ command }) => jobs.running.length > 0 || SLEEP.test(String(command)) };
}

async function shell(
  { command, timeout = 0, background }: ShellArgs,
  jobs: Jobs,
  context: ToolContext,
): Promise<string> {
  const seconds = timeout > 0 ? Math.min(timeout, MAX_TIMEOUT_SECONDS) : DEFAULT_TIMEOUT_SECONDS;
  if (context.check) return check(command, seconds, context, context.check);
  if (context.substitute) {
    const { output, leftRunning } = await runCommand(context.substitute.script, seconds * 1000, context);
    await leftRunning?.stop("stopped");
    context.substitute.onEnd(output + (leftRunning?.takeOutput() ?? ""));
    return "";
  }
  const request = parseJobRequest(command);
  if (request) return controlJob(request, jobs, seconds * 1000, context);

  const options = { background, onOutput: liveOutput(context) };
  const { output, ending, moved, leftRunning } = await runCommand(command, seconds * 1000, context, options);
  let status = describeEnding(ending);
  if (ending.type === "timeout") {
    status = `Timed out after ${seconds} s and was stopped. Add a longer "timeout" in seconds, or end a server's command with &.`;
  } else if (leftRunning) {
    const job = jobs.add(command, leftRunning);
    if (background && timeout > 0) setTimeout(() => leftRunning.stop("timeout"), seconds * 1000).unref();
    status = `${background ? "Started" : `${status}; still running`} in the background as job ${job.id}. ${jobAdvice(job)}`;
  }
  const remarks = `\n${moved ? MOVED : ""}[${status}]`;
  return conclude((await presentOutput(output, command, context)) + remarks, ending);
}

async function check(
  command: string,
  seconds: number,
  context: ToolContext,
  { only, onReport }: NonNullable<ToolContext["check"]>,
): Promise<string> {
  const options = { only, onOutput: liveOutput(context) };
  const { output, ending, runs, narrowed } = await runCheck(command, seconds * 1000, context, options);
  const text = await presentOutput(output, command, context, {
    runs,
    onReport: (found) => onReport(found, { narrowed }),
  });
  const status = ending.type === "timeout" ? `Timed out after ${seconds} s and was stopped.` : describeEnding(ending);
  return conclude(`${text}\n${narrowed ? NARROWED : ""}[${status}]`, ending);
}
