import type { JsonSchema } from "../core/calls.js";
import { isRecord } from "../core/json.js";

const ROOT_ADDRESS = "curb://schema/";
const DATA_KEYWORDS = ["const", "enum", "default", "examples"];
/** Their keys are names, not keywords. */
const MAP_KEYWORDS = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];

/** Follows the references within one schema: pointers, anchors and `$id`s. Nothing is fetched. */
export class References {
  readonly #bases = new Map<object, string>();
  readonly #targets = new Map<string, unknown>();

  constructor(root: JsonSchema) {
    this.#targets.set(ROOT_ADDRESS, root);
    const pending: [unknown, string][] = [[root, ROOT_ADDRESS]];
    for (const [node, outerBase] of pending) {
      if (typeof node !== "object" || node === null || this.#bases.has(node)) continue;
      const base = isRecord(node) ? this.#register(node, outerBase) : outerBase;
      this.#bases.set(node, base);
      for (const [key, value] of Object.entries(node)) {
        if (DATA_KEYWORDS.includes(key)) continue;
        const inner = MAP_KEYWORDS.includes(key) && isRecord(value) ? Object.values(value) : [value];
        for (const each of inner) pending.push([each, base]);
      }
    }
  }

  /** What `schema.$ref` names. Undefined where that is another document, or is not there. */
  targetOf(schema: JsonSchema): unknown {
    const address = resolve(schema.$ref, this.#bases.get(schema) ?? ROOT_ADDRESS);
    if (!address) return undefined;
    const [document, fragment] = address;
    if (fragment && !fragment.startsWith("/")) return this.#targets.get(`${document}#${fragment}`);
    return fragment
      .split("/")
      .slice(1)
      .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"))
      .reduce(memberOf, this.#targets.get(document));
  }

  /** The options of a union of `schema`, without any that only leads back to it, and so adds no value. */
  optionsOf(schema: JsonSchema, keyword: "anyOf" | "oneOf"): unknown[] {
    const options = schema[keyword];
    if (!Array.isArray(options)) return [];
    return options.filter((option) => !isRecord(option) || this.targetOf(option) !== schema);
  }

  /** Returns the address that references inside `schema` are relative to. */
  #register(schema: JsonSchema, outerBase: string): string {
    const [base, fragment] = resolve(schema.$id, outerBase) ?? [outerBase, ""];
    if (!this.#targets.has(base)) this.#targets.set(base, schema);
    for (const anchor of [fragment, schema.$anchor, schema.$dynamicAnchor]) {
      if (anchor && typeof anchor === "string") this.#targets.set(`${base}#${anchor}`, schema);
    }
    return base;
  }
}

function resolve(reference: unknown, base: string): [document: string, fragment: string] | undefined {
  if (typeof reference !== "string") return undefined;
  try {
    const { href, hash } = new URL(reference, base);
    return [href.replace(/#.*/s, ""), decodeURIComponent(hash.slice(1))];
  } catch {
    return undefined;
  }
}

function memberOf(node: unknown, key: string): unknown {
  return typeof node === "object" && node !== null && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined;
}
