import { cellRunner } from "../../src/matrix/worker/cell-runner.js";
import { tempFolder } from "../support/workspace.js";

/** Stands in for the worker's process, which needs the built package. */
export class Worker {
  folder = tempFolder();
  #runOrder = cellRunner(this.folder);

  run(order, _signal, onEvent) {
    return this.#runOrder(order, ({ type, event, atMs }) => type === "event" && onEvent(event, atMs));
  }

  async stop() {}
}
