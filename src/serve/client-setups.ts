import { TOKEN_VARIABLE } from "./http/guards.js";

export interface Endpoint {
  /** With `/v1`. */
  readonly url: string;
  readonly contextSize: number;
  readonly hasToken: boolean;
  /** Whether the server was given a budget, which Claude Code can't raise. */
  readonly hasBudget?: boolean;
}

/** Under a name that they know, Claude Code and Codex would use features of their vendor's own models. */
const MODEL = "curb";

/** Claude Code keeps 13,000 tokens free, so told of a smaller context it would compact at every step. */
const LEAST_DECLARED_CONTEXT = 65_536;

/** Clients subtract their cap on output from the context, so a small context needs a small cap. */
function outputCap(contextSize: number): number {
  return Math.min(32_000, Math.floor(contextSize / 4));
}

export function claudeCodeEnvironment({ url, contextSize, hasToken, hasBudget }: Endpoint): Record<string, string> {
  return {
    ANTHROPIC_BASE_URL: url.replace(/\/v1$/, ""),
    ANTHROPIC_AUTH_TOKEN: hasToken ? `$${TOKEN_VARIABLE}` : "unused",
    ANTHROPIC_MODEL: MODEL,
    // Its own default is "high", which is many minutes of thought a step.
    ...(!hasBudget && { CLAUDE_CODE_EFFORT_LEVEL: "low" }),
    ...(contextSize >= LEAST_DECLARED_CONTEXT && {
      CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(contextSize),
      CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(outputCap(contextSize)),
    }),
  };
}

export function codexSettings({ url, contextSize, hasToken }: Endpoint): string[] {
  const key = hasToken ? `,env_key="${TOKEN_VARIABLE}"` : "";
  return [
    `model=${MODEL}`,
    `model_context_window=${contextSize}`,
    "model_provider=curb",
    `model_providers.curb={name="curb",base_url="${url}"${key}}`,
  ];
}

export function piModels({ url, contextSize, hasToken }: Endpoint): object {
  const apiKey = hasToken ? `$${TOKEN_VARIABLE}` : "unused";
  const models = [{ id: MODEL, contextWindow: contextSize }];
  return { providers: { curb: { baseUrl: url, api: "openai-completions", apiKey, models } } };
}

export function opencodeConfig({ url, contextSize, hasToken }: Endpoint): object {
  const options = { baseURL: url, apiKey: hasToken ? `{env:${TOKEN_VARIABLE}}` : "unused" };
  const models = { [MODEL]: { limit: { context: contextSize, output: outputCap(contextSize) } } };
  return { model: `curb/${MODEL}`, provider: { curb: { npm: "@ai-sdk/openai-compatible", options, models } } };
}

/** Lines to paste into a POSIX shell. They name the token's variable, and never hold the token. */
export function clientSetups(endpoint: Endpoint): string {
  const variables = Object.entries(claudeCodeEnvironment(endpoint)).map(([name, value]) => `${name}="${value}"`);
  const settings = codexSettings(endpoint).map((setting) => `-c '${setting}'`);
  return `
Claude Code:
  ${variables.join(" ")} claude
Codex:
  codex ${settings.join(" ")}
opencode:
  OPENCODE_CONFIG_CONTENT='${JSON.stringify(opencodeConfig(endpoint))}' opencode
pi, with this in ~/.pi/agent/models.json: ${JSON.stringify(piModels(endpoint))}
  pi --provider curb --model ${MODEL}

`;
}
