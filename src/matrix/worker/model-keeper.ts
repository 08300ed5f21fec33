import { openEngine, openModel, profileFor } from "../../assembly/open-model.js";
import { statePaths } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import type { TokenEngine } from "../../engines/engine.js";
import { forgetConversations } from "../../engines/local/open.js";
import { GrammarModel } from "../../models/grammar-model.js";
import type { Model } from "../../models/model.js";
import { overriding } from "./overriding.js";

/** Gives each cell a model with its own settings. A worker's cells share their weights, which are loaded once. */
export class ModelKeeper {
  /** Saved states go to the worker's folder, apart from the user's. */
  readonly #env: NodeJS.ProcessEnv;
  #engine: TokenEngine | undefined;

  constructor(folder: string) {
    this.#env = { CURB_HOME: folder };
  }

  async modelFor(config: Config): Promise<Model> {
    const setup = { emit: () => {}, env: this.#env };
    if (config.server !== undefined) return openModel(config, setup);
    this.#engine ??= await openEngine(config, setup);
    const engine = this.#engine;
    await forgetConversations(statePaths(this.#env).states);
    const lent = overriding(engine, { dispose: async () => {} });
    return GrammarModel.create(lent, profileFor(config, engine.info.chatTemplate), config);
  }
}
