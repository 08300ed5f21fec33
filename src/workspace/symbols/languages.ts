import { extname } from "node:path";
import { CPP, GO, JAVA, JAVASCRIPT, PYTHON, RUST, TSX, TYPESCRIPT } from "./queries.js";

export interface SourceLanguage {
  /** As in the name of its WASM file. */
  readonly grammar: string;
  readonly extensions: readonly string[];
  readonly query: string;
  readonly hasJsx?: boolean;
}

const LANGUAGES: readonly SourceLanguage[] = [
  { grammar: "typescript", extensions: [".ts", ".mts", ".cts"], query: TYPESCRIPT },
  { grammar: "tsx", extensions: [".tsx"], query: TSX, hasJsx: true },
  { grammar: "javascript", extensions: [".js", ".jsx", ".mjs", ".cjs"], query: JAVASCRIPT, hasJsx: true },
  { grammar: "python", extensions: [".py", ".pyi"], query: PYTHON },
  { grammar: "go", extensions: [".go"], query: GO },
  { grammar: "rust", extensions: [".rs"], query: RUST },
  { grammar: "java", extensions: [".java"], query: JAVA },
  // The C++ grammar extends the C one, and a .h file may be either.
  { grammar: "cpp", extensions: [".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"], query: CPP },
];

const BY_EXTENSION = new Map(LANGUAGES.flatMap((language) => language.extensions.map((ending) => [ending, language])));

export function languageOf(path: string): SourceLanguage | undefined {
  return BY_EXTENSION.get(extname(path));
}
