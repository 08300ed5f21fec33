import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { agentFor } from "../../src/config/create-agent.js";
import { loadConfig } from "../../src/config/load.js";
import { profileFor } from "../../src/config/open-model.js";
import { GrammarModel } from "../../src/models/grammar-model.js";
import { QWEN_JSON } from "../../src/profiles/qwen-think.js";
import { scriptGrammar } from "./engines.js";
import { judge } from "./judge.js";
import { tempFolder } from "./workspace.js";

/** One call as the profile's model writes it. */
export function callText(name, args, { calls } = QWEN_JSON) {
  const body = calls.render({ name, args }).map(({ text }) => text);
  return calls.open + body.join("") + calls.close;
}

/**
 * A real engine whose generations follow `scripts`, each of which the step's own grammar must accept.
 * `{ ungrammatical }` skips that check, `{ grammar }` swaps in any grammar, and null leaves the step's own.
 */
export function scripted(engine, scripts) {
  const requests = [];
  return {
    requests,
    info: engine.info,
    tokenize: (text, special) => engine.tokenize(text, special),
    dispose: async () => {},
    async *generate(request) {
      let script = scripts[requests.length];
      requests.push(request);
      if (typeof script === "function") script = script(request);
      expect(script, `a script for generation ${requests.length}`).not.toBeUndefined();
      if (typeof script === "string") {
        expect((await judge(request.grammar))(script), `the step's grammar accepts ${script}`).toBe(true);
      }
      const grammar = script?.grammar ?? (script && scriptGrammar(script.ungrammatical ?? script));
      yield* engine.generate({ ...request, grammar: grammar ?? request.grammar });
    },
  };
}

/** An agent in a fresh workspace, on scripted steps. */
export async function scriptedAgent(realEngine, scripts, { files, hooks, home = tempFolder(), ...settings } = {}) {
  const cwd = settings.cwd ?? tempFolder(files);
  const overrides = { cwd, yes: true, seed: 1, thinking: "off", ...settings };
  const config = loadConfig({ overrides, env: { CURB_HOME: home } });
  const engine = scripted(realEngine, scripts);
  const model = await GrammarModel.create(engine, profileFor(config, engine.info.chatTemplate), config);
  const agent = await agentFor(model, config, hooks);
  return {
    agent,
    cwd,
    home,
    requests: engine.requests,
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    run: (message = "Do the task.", options = undefined) => collect(agent.run(message, options)),
  };
}

export async function collect(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  const of = (type) => events.filter((event) => event.type === type);
  return { events, of, end: events.at(-1), reply: of("reply")[0]?.text };
}
