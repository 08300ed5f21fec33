import type { TokenEngine } from "../engine.js";
import { usesBos } from "../request.js";
import { connect } from "./connect.js";
import type { ServerOptions } from "./options.js";

export { normalizeServerUrl } from "./url.js";

export function openServerEngine(options: ServerOptions): Promise<TokenEngine> {
  return connect(options, async (client, facts) => {
    const { model, backend, contextSize, parameters, chatTemplate, bosToken } = facts;
    const [{ ServerEngine }, { Vocabulary }] = await Promise.all([
      import("./server-engine.js"),
      import("./vocabulary.js"),
    ]);
    const wantsBos =
      bosToken && (usesBos(chatTemplate) || (await new Vocabulary(client).prepends(bosToken, options.signal)));
    const bosText = wantsBos ? bosToken : undefined;
    const parallel = options.peers ? facts.slotCount : 1;
    return new ServerEngine(
      { kind: "server", model, backend, contextSize, parameters, chatTemplate, bosText, parallel },
      client,
      facts,
      parallel > 1,
    );
  });
}
