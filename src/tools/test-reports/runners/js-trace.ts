import type { StackFrame } from "../report.js";
import { dedented, type Trace } from "./runner.js";

/** V8's own form, and Vitest's. */
const FRAME = /^ *(?:at (?:async )?(?:([^(]+) \()?|❯ (?:(\S+) )?)(.+?):(\d+):\d+\)?(?: \{)?$/;
/** Node begins an uncaught error with its place, which for a syntax error is in no frame. */
const THROWN_AT = /^ *((?:file:\/\/)?\/.+\.[cm]?[jt]sx?):(\d+)$/;
const SOURCE = /^ *(?:> *)?(\d+) *\|(.*)$/;
const NOISE =
  /^ *(?:at .*(?:\)|<anonymous>)(?: \{)?|\| *\^+|\^+|\.\.\. \d+ lines? matching .*|Node\.js v[\d.]+|throw err;|node:internal\S*)$/;
const CAUSE = /^ *(?:Caused by:|Cause:|\[cause\]:)/;
/** After the frames, Node shows an error's properties. Those of an assertion repeat its message. */
const REPEATED = /^ *(?:(?:generatedMessage|code|operator|diff|requireStack): .*|\})$/;
const NAMELESS = /<anonymous>$|^Object\./;

/** Reads an error as Node, Jest, Vitest or Mocha prints it. */
export function jsTrace(lines: readonly string[]): Trace {
  const [message, stacks]: [string[], StackFrame[][]] = [[], [[]]];
  const sources = new Map<number, string>();
  let [afterFrames, saysValues] = [false, false];
  for (const line of lines) {
    const [, v8Name, vitestName, path, number] = FRAME.exec(line) ?? [];
    const [, thrownIn, thrownAt] = THROWN_AT.exec(line) ?? [];
    const [, sourceLine, source] = SOURCE.exec(line) ?? [];
    if (path) {
      const name = v8Name ?? vitestName;
      stacks.at(-1)?.push({ path, line: Number(number), name: name && !NAMELESS.test(name) ? name : undefined });
      afterFrames = true;
    } else if (thrownIn) stacks.at(-1)?.push({ path: thrownIn, line: Number(thrownAt) });
    else if (sourceLine) sources.set(Number(sourceLine), (source as string).trim());
    else if (CAUSE.test(line)) {
      stacks.push([]);
      message.push(line);
      [afterFrames, saysValues] = [false, false];
    } else if (afterFrames && line.trim() === "generatedMessage: true,") saysValues = true;
    else if (!NOISE.test(line) && !saysValues && !(afterFrames && REPEATED.test(line))) message.push(line);
  }
  // The source that Jest and Vitest show is that of the first frame which it fits.
  const withCode = (frame: StackFrame): StackFrame => {
    const code = sources.get(frame.line);
    if (code !== undefined) sources.clear();
    return { ...frame, code };
  };
  return { message: dedented(message), frames: stacks.reverse().flat().map(withCode) };
}
