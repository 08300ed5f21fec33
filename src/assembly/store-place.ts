import { ownPaths, type StatePaths } from "../config/paths.js";
import type { StorePlace } from "../workspace/checkpoints/store.js";

export function storePlace(workspace: string, paths: StatePaths): StorePlace {
  return { root: workspace, stores: paths.checkpoints, state: ownPaths(paths) };
}
