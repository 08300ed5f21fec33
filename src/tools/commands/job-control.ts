import { ToolError } from "../../core/errors.js";
import { clip, oneLine } from "../../core/text.js";
import type { Job, Jobs } from "../../workspace/process/jobs.js";
import type { Ending } from "../../workspace/process/running-command.js";
import { liveOutput } from "../output/live-output.js";
import { presentOutput } from "../output/present.js";
import type { ToolContext } from "../tool.js";
import { conclude, describeEnding } from "./report.js";

/**
 * Jobs go by bash's own words, which models know, and which a new shell could only answer with "no such job". With
 * no tool of their own they cost a terse prompt nothing, and work in a session whose list of tools is frozen.
 */
const JOB_COMMAND = /^(?:jobs(?: +-l)?|(jobs|wait|kill)(?: +-(?:9|15|2|(?:SIG)?(?:KILL|TERM|INT)))? +%(\d+))$/;
const MAX_COMMAND_CHARS = 80;

export type JobRequest = { readonly verb: "list" } | { readonly verb: "jobs" | "wait" | "kill"; readonly id: number };

export function parseJobRequest(command: string): JobRequest | undefined {
  const [whole, verb, id] = JOB_COMMAND.exec(command.trim()) ?? [];
  if (!whole) return undefined;
  return verb ? { verb: verb as "jobs" | "wait" | "kill", id: Number(id) } : { verb: "list" };
}

export function jobAdvice({ id }: Job): string {
  return `As a whole command, "jobs %${id}" shows its new output, "wait %${id}" waits for it, "kill %${id}" stops it`;
}

export async function controlJob(
  request: JobRequest,
  jobs: Jobs,
  waitMs: number,
  context: ToolContext,
): Promise<string> {
  if (request.verb === "list") return listJobs(jobs);
  const job = jobs.all.find(({ id }) => id === request.id);
  if (!job) throw new ToolError(`There is no job ${request.id}.\n${listJobs(jobs)}`);
  if (request.verb === "wait") await job.process.waitFor("end", waitMs, context.signal, liveOutput(context));
  if (request.verb === "kill") await job.process.stop("stopped");

  const ending = endingOf(job);
  const output = await presentOutput(job.process.takeOutput(), job.command, context);
  const report = `${output}\n[Job ${job.id}: ${stateOf(ending)}]`;
  return request.verb === "wait" && ending ? conclude(report, ending) : report;
}

function listJobs({ all }: Jobs): string {
  const lines = all.map(
    (job) => `%${job.id} [${stateOf(endingOf(job))}] ${oneLine(clip(job.command, MAX_COMMAND_CHARS))}`,
  );
  return lines.join("\n") || "No jobs have been started.";
}

/** What counts for `server &` is how the server ended, not the line that started it. */
function endingOf({ process: { ending, backgroundCode } }: Job): Ending | undefined {
  return ending?.type === "exited" ? { type: "exited", code: backgroundCode ?? ending.code } : ending;
}

function stateOf(ending: Ending | undefined): string {
  return ending ? describeEnding(ending) : "still running";
}
