import { type Instance, render } from "ink";
import type { Start } from "../../assembly/resume.js";
import type { ConfigSources } from "../../config/load.js";
import { statePaths } from "../../config/paths.js";
import type { Model } from "../../models/model.js";
import { EXIT } from "../exit-codes.js";
import { App } from "./components/app.js";
import { Controls } from "./controls.js";
import { Composer } from "./input/composer.js";
import { History } from "./input/history.js";
import { Keyboard } from "./input/keyboard.js";
import { suggester } from "./input/suggestions.js";
import { Approvals } from "./state/approvals.js";
import { Conversation } from "./state/conversation.js";
import { Screen } from "./state/screen.js";

/** Holds the terminal until the user leaves or `signal` aborts. Returns the exit code. */
export async function runTerminal(
  model: Model,
  start: Start,
  sources: ConfigSources,
  signal: AbortSignal,
): Promise<number> {
  const screen = new Screen();
  const keyboard = new Keyboard(process.stdin, process.stdout);
  const approvals = new Approvals(screen, keyboard, sources);
  const conversation = await Conversation.open({ model, sources, screen, approvals }, start, signal);
  const history = new History(statePaths(process.env).history, (message) => screen.warn(message));
  const composer = new Composer(history, suggester(conversation), () => screen.redraw());
  const parts = { screen, conversation, approvals, composer };

  let app: Instance | undefined;
  let code: number;
  try {
    code = await new Promise<number>((leave, fail) => {
      const controls = new Controls(parts, leave);
      const stop = (): void => leave(EXIT.interrupted);
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      // Before the prompt shows, or the first keys would be echoed and their Enter lost.
      keyboard.listen((key) => controls.press(key), stop);
      app = render(<App {...parts} />);
      app.waitUntilExit().catch(fail);
    });
  } finally {
    // First, so that Ctrl-C is a signal again while a step is being stopped.
    keyboard.release();
    await conversation.close().finally(() => {
      screen.close();
      app?.rerender(<App {...parts} />);
      app?.unmount();
    });
  }
  if (!conversation.isEmpty) process.stdout.write(`To go on: curb --resume ${conversation.agent.sessionId}\n`);
  return code;
}
