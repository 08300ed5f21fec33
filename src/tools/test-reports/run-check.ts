import type { Place } from "../../workspace/place.js";
import { type CommandResult, runCommand } from "../../workspace/process/run-command.js";
import { asDrawn } from "../output/fold.js";
import { plainText } from "../output/plain-text.js";
import { readPythonRecords } from "./python-reporter.js";
import { type Runs, readRuns } from "./read-report.js";
import { PIPED_DESCRIPTOR, REPORT_DESCRIPTOR, strictScript } from "./strict-line.js";

export interface CheckResult extends Omit<CommandResult, "leftRunning"> {
  /** The runs that a reporter told of, or that went into a pipe. They may be more than the output shows. */
  readonly runs: Runs;
  readonly narrowed: boolean;
}

/** Runs a line strictly, and leaves nothing of it running. */
export async function runCheck(
  line: string,
  timeoutMs: number,
  place: Place,
  { only, onOutput }: { readonly only?: readonly string[]; readonly onOutput: (text: string) => void },
): Promise<CheckResult> {
  const options = { onOutput, descriptors: [PIPED_DESCRIPTOR, REPORT_DESCRIPTOR] };
  const { leftRunning, ...result } = await runCommand(await strictScript(line, only), timeoutMs, place, options);
  await leftRunning?.stop("stopped");
  const mask = (text: string): string => place.secrets.mask(text);
  const [piped = "", sent = ""] = result.written;
  const { runs, narrowed } = readPythonRecords(sent, mask);
  const fromPipes = readRuns(asDrawn(mask(plainText(piped)))).runs;
  const output = result.output + (leftRunning?.takeOutput() ?? "");
  return { ...result, output, runs: new Map([...fromPipes, ...runs]), narrowed };
}
