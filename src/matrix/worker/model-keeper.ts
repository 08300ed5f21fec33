import { openEngine, openModel } from "../../assembly/open-model.js";
import { statePaths } from "../../config/paths.js";
import type { Config } from "../../config/schema.js";
import type { TokenEngine } from "../../engines/engine.js";
import { forgetConversations } from "../../engines/local/open.js";
import type { Model } from "../../models/model.js";
import { payingItsWay, type ReadingSpeed } from "./fair-cache.js";
import { overriding } from "./overriding.js";

/** Gives each cell a model with its own settings. A worker's cells share their weights, which are loaded once. */
export class ModelKeeper {
  readonly #setup: { readonly emit: () => void; readonly env: NodeJS.ProcessEnv };
  readonly #reading: ReadingSpeed = { tokens: 0, ms: 0, waitedMs: 0 };
  #loaded: TokenEngine | undefined;

  /** Saved states go to the worker's folder, apart from the user's. */
  constructor(folder: string) {
    this.#setup = { emit: () => {}, env: { CURB_HOME: folder } };
  }

  /** Of the latest model's cell, for tokens that an earlier cell left cached. */
  get waitedMs(): number {
    return Math.round(this.#reading.waitedMs);
  }

  modelFor(config: Config): Promise<Model> {
    this.#reading.waitedMs = 0;
    return openModel(config, this.#setup, async () => payingItsWay(await this.#engineFor(config), this.#reading));
  }

  async #engineFor(config: Config): Promise<TokenEngine> {
    if (config.server !== undefined) return openEngine(config, this.#setup);
    this.#loaded ??= await openEngine(config, this.#setup);
    await forgetConversations(statePaths(this.#setup.env).states);
    return overriding(this.#loaded, { dispose: async () => {} });
  }
}
