import { languageOf } from "../symbols/languages.js";
import { CPP_NAMES } from "./dialects/cpp.js";
import { GO_NAMES } from "./dialects/go.js";
import { JAVA_NAMES } from "./dialects/java.js";
import { PYTHON_NAMES } from "./dialects/python.js";
import { RUST_NAMES } from "./dialects/rust.js";
import { SCRIPT_NAMES } from "./dialects/script.js";
import type { Dialect } from "./scopes.js";

const BY_GRAMMAR: Readonly<Record<string, Dialect>> = {
  typescript: SCRIPT_NAMES,
  tsx: SCRIPT_NAMES,
  javascript: SCRIPT_NAMES,
  python: PYTHON_NAMES,
  go: GO_NAMES,
  rust: RUST_NAMES,
  java: JAVA_NAMES,
  cpp: CPP_NAMES,
};

export function dialectOf(path: string): Dialect | undefined {
  return BY_GRAMMAR[languageOf(path)?.grammar ?? ""];
}
