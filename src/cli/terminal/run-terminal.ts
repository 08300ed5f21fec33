import type { Start } from "../../assembly/resume.js";
import type { ConfigSources } from "../../config/load.js";
import { statePaths } from "../../config/paths.js";
import type { Model } from "../../models/model.js";
import { EXIT } from "../exit-codes.js";
import { Controls } from "./controls.js";
import { Display } from "./display.js";
import { Composer } from "./input/composer.js";
import { InputHistory } from "./input/history.js";
import { Keyboard } from "./input/keyboard.js";
import { suggester } from "./input/suggestions.js";
import { Approvals } from "./state/approvals.js";
import { Conversation } from "./state/conversation.js";
import { OpenSession } from "./state/open-session.js";
import { Screen } from "./state/screen.js";
import { Work } from "./state/work.js";

interface Streams {
  readonly stdin: NodeJS.ReadStream;
  readonly stdout: NodeJS.WriteStream;
}

/** Holds the terminal until the user leaves or `signal` aborts, and then frees the model. Returns the exit code. */
export async function runTerminal(
  model: Model,
  start: Start,
  sources: ConfigSources,
  signal: AbortSignal,
  { stdin, stdout }: Streams = process,
): Promise<number> {
  const screen = new Screen(stdout);
  const keyboard = new Keyboard(stdin, stdout);
  const work = new Work(screen);
  const approvals = new Approvals(screen, keyboard, work, sources);
  const session = new OpenSession(model, sources, screen, approvals);
  await session.begin(start, signal);
  const conversation = new Conversation(session, work, screen);
  const history = new InputHistory(statePaths(sources.env ?? process.env).history, (message) => screen.warn(message));
  const composer = new Composer(history, suggester(session), () => screen.redraw());
  const parts = { screen, work, session, conversation, approvals, composer };

  let display: Display | undefined;
  let code: number;
  try {
    code = await new Promise<number>((leave, fail) => {
      display = new Display(parts, keyboard, fail);
      const controls = new Controls(parts, display, leave);
      const stop = (): void => leave(EXIT.interrupted);
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      // Before the prompt shows, or the first keys would be echoed and their Enter lost.
      keyboard.listen((key) => controls.press(key), stop);
      display.show();
    });
  } finally {
    // First, so that Ctrl-C is a signal again while a step is being stopped.
    keyboard.release();
    await work.close();
    await session.close().finally(() => {
      display?.end();
      keyboard.release();
    });
  }
  if (session.isKept) stdout.write(`To go on: curb --resume ${session.agent.sessionId}\n`);
  return code;
}
