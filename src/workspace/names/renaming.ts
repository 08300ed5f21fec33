import { ToolError } from "../../core/errors.js";
import { countNewlines } from "../../core/text.js";
import { type Declared, isLocal, isMember, type Namesakes } from "./namesakes.js";
import { isEntity, type Meaning, nameIn } from "./resolver.js";
import { type FileNames, FOREIGN, type Ref, type SyntaxNode, type Token } from "./scopes.js";

/**
 * Why a place needs a look. `guessed` was renamed: it is a member of an object of unknown type, and nothing else has
 * such a member. All others were left: `unknown` is a name that could not be traced, and `text` is in a file that is not
 * code of this language.
 */
export const DOUBTS = ["unknown", "guessed", "string", "namesake", "comment", "text"] as const;
export type Uncertainty = (typeof DOUBTS)[number];

export interface RenamedFile {
  /** From the workspace. */
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

interface Edits {
  readonly files: RenamedFile[];
  count: number;
  readonly doubts: { readonly file: FileNames; readonly offset: number; readonly doubt: Uncertainty }[];
}

export function wordPattern(word: string): RegExp {
  return new RegExp(`(?<![\\p{L}\\p{N}_$#])${word.replaceAll("$", "\\$")}(?![\\p{L}\\p{N}_$])`, "gu");
}

/** Decides, for each word that spells a name, whether it means the one thing that is renamed. */
export class Renaming {
  readonly #group: string;
  readonly #keys: ReadonlySet<string>;
  readonly #guesses: boolean;

  constructor(
    private readonly namesakes: Namesakes,
    target: Declared,
    private readonly newName: string,
  ) {
    const { declared, resolver, name, project } = namesakes;
    this.#group = namesakes.groupOf(target.entity);
    this.#keys = new Set(this.#targets.map(({ binding }) => binding.key));
    const hasRival =
      project.dialect.usualMembers.has(name) ||
      declared.some(
        (each) => !this.#isTarget(each.entity) && this.#keys.has(each.binding.key) && isMember(each.binding),
      ) ||
      this.#tokens.some(({ refs }) => refs.some((ref) => this.#isMemberUse(ref) && resolver.resolve(ref) === FOREIGN));
    const isOfType = ({ binding, entity }: Declared): boolean =>
      isMember(binding) && !binding.alias && entity.container?.id.endsWith("exports") === false;
    this.#guesses = !hasRival && this.#targets.some(isOfType);
  }

  /** `holders` are the files that already hold the new name. */
  refuseClash(holders: readonly FileNames[]): void {
    const { namesakes, newName } = this;
    const { resolver, name, project } = namesakes;
    const isProperty = this.#targets.every(({ binding }) => binding.node.type.endsWith("property_identifier"));
    if (project.dialect.reserved.has(newName) && !isProperty)
      throw new ToolError(`Not renamed: ${newName} is a reserved word.`);

    // All that Rust's `impl Trait for Type` holds is the trait's.
    const isImposed = ({ binding: { scope } }: Declared): boolean =>
      scope.owner !== undefined && scope.bases.some((base) => resolver.shapeOf(base) === FOREIGN);
    if (this.#targets.some(isImposed))
      throw new ToolError(`Not renamed: ${name} belongs to a trait from outside the workspace.`);

    const refuse = (node: SyntaxNode | undefined): never => {
      const where = node && ` at ${node.scope.file.path}:${countNewlines(node.source, 0, node.start) + 1}`;
      throw new ToolError(
        `Not renamed: the name ${newName} is already in use${where ?? ""}. Choose another, or rename that first.`,
      );
    };
    // A renamed word must not come to mean something that has the new name.
    for (const ref of this.#tokens.flatMap(({ refs }) => refs)) {
      const taken = this.#isTarget(resolver.resolve(ref)) && this.#respelled(ref, name, newName);
      if (taken && isEntity(taken)) refuse(taken.bindings[0]?.node);
    }
    // Nor may a word that has the new name come to mean what is renamed, as a builtin or a subclass's method would.
    for (const { node, refs } of holders.flatMap(({ tokens }) => tokens)) {
      for (const ref of node.text === newName ? refs : []) {
        const meaning = resolver.resolve(ref);
        const isOwnName = isEntity(meaning) && meaning.bindings.some((binding) => !isMember(binding));
        if (!isOwnName && this.#isTarget(this.#respelled(ref, newName, name))) refuse(node);
      }
    }
  }

  edits(): Edits {
    const edits: Edits = { files: [], count: 0, doubts: [] };
    const { name } = this.namesakes;
    for (const file of this.namesakes.files) {
      const before = file.root.source;
      const tokens = new Map(file.tokens.map((token) => [token.node.start, token]));
      const after = before.replace(wordPattern(name), (word: string, offset: number) => {
        const token = tokens.get(offset);
        const { spelling, doubt } =
          token?.node.text === name ? this.#judge(token) : { doubt: proseKind(file.root.at(offset)) };
        if (doubt) edits.doubts.push({ file, offset, doubt });
        if (spelling) edits.count++;
        return spelling ?? word;
      });
      if (after !== before) edits.files.push({ path: file.path, before, after });
    }
    return edits;
  }

  get #targets(): Declared[] {
    return this.namesakes.declared.filter(({ entity }) => this.#isTarget(entity));
  }

  get #tokens(): Token[] {
    return this.namesakes.files.flatMap(({ tokens }) => tokens).filter(({ node }) => node.text === this.namesakes.name);
  }

  #isTarget(meaning: Meaning): boolean {
    return isEntity(meaning) && this.namesakes.groupOf(meaning) === this.#group;
  }

  #isMemberUse(ref: Ref | undefined): boolean {
    if (!ref || !("kind" in ref)) return false;
    if (ref.kind === "either") return this.#isMemberUse(ref.refs.at(-1));
    if (ref.kind === "binding") return ref.binding.owner !== undefined && this.#keys.has(ref.binding.key);
    return ref.kind === "member" && this.#keys.has(ref.key);
  }

  #judge({ refs, separator = "" }: Token): { spelling?: string; doubt?: Uncertainty } {
    const { resolver, name } = this.namesakes;
    const meanings = refs.map((ref) => resolver.resolve(ref));
    const guessed = meanings.map((meaning, at) => this.#guesses && !meaning && this.#isMemberUse(refs[at]));
    const words = meanings.map((meaning, at) => (guessed[at] || this.#isTarget(meaning) ? this.newName : name));
    if (words.includes(this.newName))
      return { spelling: [...new Set(words)].join(separator), doubt: guessed.includes(true) ? "guessed" : undefined };
    if (meanings[0] === FOREIGN && refs.length === 1 && this.#isMemberUse(refs[0])) return { doubt: "namesake" };
    if (!meanings.every(isEntity)) return { doubt: "unknown" };
    const [binding] = refs.flatMap((ref) => (ref && "binding" in ref ? ref.binding : []));
    const entity = meanings.at(-1);
    // A local variable that hides the name is beyond doubt. A test's parameter may ask for a fixture by it.
    const isPlain =
      !binding || !entity || binding.alias || (isLocal({ binding, entity }) && !isMember(binding) && !this.#isFixture);
    return { doubt: isPlain ? undefined : "namesake" };
  }

  get #isFixture(): boolean {
    return this.#targets.some(
      ({ binding }) => binding.node.parent?.parent?.type === "decorated_definition" && !isMember(binding),
    );
  }

  /** What a reference would mean if it were spelled otherwise. */
  #respelled(ref: Ref | undefined, from: string, to: string): Meaning {
    const { resolver } = this.namesakes;
    const respell = (key: string): string => (nameIn(key) === from ? to + key.slice(from.length) : key);
    if (!ref || !("kind" in ref)) return undefined;
    if ("key" in ref) return resolver.resolve({ ...ref, key: respell(ref.key) });
    if (ref.kind === "either") return ref.refs.map((each) => this.#respelled(each, from, to)).find(isEntity);
    return ref.kind === "binding"
      ? resolver.member(resolver.ownerOf(ref.binding), respell(ref.binding.key))
      : undefined;
  }
}

function proseKind(node: SyntaxNode): Uncertainty {
  const isDocstring = node.parent?.parent?.type === "expression_statement" && node.parent.type === "string";
  if (node.type.includes("comment") || isDocstring) return "comment";
  return /string|text|regex/.test(node.type) ? "string" : "unknown";
}
