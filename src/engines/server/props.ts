import { basename } from "node:path/win32";
import { z } from "zod";
import { CurbError } from "../../core/errors.js";
import type { ServerClient } from "./client.js";
import type { ServerOptions } from "./options.js";

const Props = z.object({
  role: z.string().optional(),
  default_generation_settings: z.object({ n_ctx: z.number() }),
  model_alias: z.string().optional(),
  model_path: z.string(),
  chat_template: z.string().optional(),
  total_slots: z.number().int().positive().default(1),
  bos_token: z.string().optional(),
  build_info: z.string().optional(),
});

const RouterModels = z.object({
  data: z.array(
    z.object({ id: z.string(), aliases: z.array(z.string()).default([]), status: z.object({ value: z.string() }) }),
  ),
});
type RouterModel = z.infer<typeof RouterModels>["data"][number];

const ListedModels = z.object({
  data: z.array(z.object({ id: z.string(), meta: z.object({ n_params: z.number() }).nullish() })),
});

export interface ServerFacts {
  readonly model: string;
  /** "llama-server b9222 at http://localhost:8080". */
  readonly backend: string;
  /** The smaller of what was asked for and what a slot holds. */
  readonly contextSize: number;
  readonly slotCount: number;
  /** The count of the model's weights, where the server tells it. */
  readonly parameters: number | undefined;
  readonly chatTemplate: string | undefined;
  /** The vocabulary's BOS, whether or not the model wants it. */
  readonly bosToken: string | undefined;
}

/** Asks the server what it runs. Behind a router, it first settles the model that `client` will name from then on. */
export async function inspectServer(
  client: ServerClient,
  { model, contextSize, signal, emit }: ServerOptions,
): Promise<ServerFacts> {
  let props = await client.call({ path: "/props", answer: Props, signal });
  if (props.role === "router") {
    const { data } = await client.call({ path: "/models", answer: RouterModels, signal });
    const { id, status } = chooseModel(data, model, client.url);
    if (status.value !== "loaded") emit({ type: "notice", level: "info", message: `Waiting for ${id} to load.` });
    client.model = id;
    props = await client.call({ path: "/props", answer: Props, signal });
  }
  const slotContext = props.default_generation_settings.n_ctx;
  if (contextSize !== undefined && contextSize > slotContext) {
    const message = `The server's slot holds ${slotContext} tokens, so that is used instead of ${contextSize}. Its --ctx-size raises it.`;
    emit({ type: "notice", level: "warning", message });
  }
  const software = `llama-server ${props.build_info?.split("-")[0] ?? ""}`.trim();
  return {
    // The alias defaults to a path, and the Windows rules split those of either kind of host.
    model: client.model ?? basename(props.model_alias || props.model_path, ".gguf"),
    backend: `${software} at ${client.url}`,
    contextSize: Math.min(contextSize ?? slotContext, slotContext),
    slotCount: props.total_slots,
    parameters: await countParameters(client, signal),
    chatTemplate: props.chat_template || undefined,
    bosToken: props.bos_token || undefined,
  };
}

/** A proxy may not pass this route on, and the size is then unknown. */
async function countParameters(client: ServerClient, signal: AbortSignal | undefined): Promise<number | undefined> {
  const listed = await client.call({ path: "/v1/models", answer: ListedModels, signal }).catch(() => undefined);
  signal?.throwIfAborted();
  return listed?.data.find(({ id }) => id === (client.model ?? id))?.meta?.n_params;
}

function chooseModel(models: readonly RouterModel[], wanted: string | undefined, url: string): RouterModel {
  if (models.length === 0) throw new CurbError(`The router at ${url} has no models. Start it with --models-dir.`);
  const [chosen, ...others] =
    wanted === undefined
      ? models.filter(({ status }) => models.length === 1 || status.value === "loaded")
      : models.filter(({ id, aliases }) => id === wanted || aliases.includes(wanted));
  if (chosen && others.length === 0) return chosen;
  const problem = wanted === undefined ? "has several models" : `has no model ${JSON.stringify(wanted)}`;
  throw new CurbError(
    `The router at ${url} ${problem}. Pass --model with one of: ${models.map(({ id }) => id).join(", ")}.`,
  );
}
