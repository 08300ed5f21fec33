import { allowsProse } from "../../agent/action-rule.js";
import { delegateSpec } from "../../agent/subagents/delegate.js";
import { BUILTIN_AGENT_TYPES } from "../../agent/subagents/types.js";
import { findChatTemplate, profileFor, type Setup } from "../../assembly/open-model.js";
import { codingTools } from "../../assembly/role.js";
import { chooseScaffold } from "../../coding/scaffold.js";
import { loadConfig } from "../../config/load.js";
import type { Config } from "../../config/schema.js";
import type { ToolSpec } from "../../core/calls.js";
import { preludeFor } from "../../grammar/prelude.js";
import { stepGrammar } from "../../profiles/step-grammar.js";
import { planThinking } from "../../thinking/plan.js";
import { budgetFor, DEFAULT_BUDGET, finalBudget } from "../../thinking/setting.js";
import { builtinTools } from "../../tools/builtin.js";
import { startServers } from "../../tools/mcp/servers.js";
import { replySpec } from "../../tools/reply.js";
import { type Flags, sourcesFrom } from "../flags.js";
import { ProgressView } from "../output/progress-view.js";
import { warn } from "../output/terminal-text.js";

/** Needs no model, and so takes `auto` for `guided`. The clamp is applied as for an empty prompt, and only where `--context` is given. */
export async function printGrammar(flags: Flags, signal: AbortSignal): Promise<void> {
  const config = loadConfig(sourcesFrom(flags));
  const view = new ProgressView(process.stderr);
  const namesModel = config.model !== undefined || config.server !== undefined;
  const setup: Setup = { emit: (event) => view.show(event), signal };
  const template = namesModel ? await findChatTemplate(config, setup) : undefined;
  view.end();
  const profile = profileFor(namesModel ? config : { profile: "qwen-think", ...config }, template, setup);

  const final = flags.final === true;
  const context = config.context ?? (config.thinking === "auto" ? 32_768 : Infinity);
  const wanted = budgetFor(config.thinking ?? DEFAULT_BUDGET, [], context);
  const thinking = final ? finalBudget(wanted) : wanted;
  const scaffold = chooseScaffold(config.scaffold, 0);
  const { variant, budget } = planThinking({ ...config, thinking, contextSize: context, promptTokens: 0 });
  const builtins = builtinTools({ escapeFlag: profile.calls.rawStrings, terse: scaffold.terseTools });
  const shell = builtins.find(({ name }) => name === "shell");
  const tools = final
    ? [replySpec]
    : [
        ...builtins,
        ...(shell ? codingTools(config, scaffold, shell) : []),
        ...(await mcpSpecs(config, signal)),
        delegateSpec({ ...BUILTIN_AGENT_TYPES, ...config.agents }, scaffold.terseTools),
        replySpec,
      ];
  const prose = allowsProse(config.actionRule ?? scaffold.actionRule, flags.afterSuccess === true);
  process.stdout.write(stepGrammar(profile, preludeFor(variant, budget, config.handOff), { tools, prose }));
}

async function mcpSpecs(config: Config, signal: AbortSignal): Promise<ToolSpec[]> {
  const { servers, close } = await startServers(config.mcpServers, { workspace: config.cwd, warn, signal });
  await close();
  for (const { problem } of servers) if (problem) warn(problem);
  return servers.flatMap(({ tools }) => tools);
}
