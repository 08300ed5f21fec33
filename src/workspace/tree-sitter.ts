import { createRequire } from "node:module";
import type { Parser } from "web-tree-sitter";

let runtime: Promise<typeof import("web-tree-sitter")> | undefined;

/** `grammar` is as in the name of its WASM file. The runtime is loaded on first use, and only once. */
export async function loadParser(grammar: string): Promise<Parser> {
  runtime ??= import("web-tree-sitter").then((module) => module.Parser.init().then(() => module));
  const { Language, Parser } = await runtime;
  const path = createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`);
  return new Parser().setLanguage(await Language.load(path));
}
