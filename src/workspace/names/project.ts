import { lstatSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { languageOf, type SourceLanguage } from "../symbols/languages.js";
import { type TreeReader, treeReader } from "../symbols/parse.js";
import { readSource } from "../symbols/source-files.js";
import { type Dialect, FileNames, type Layout } from "./scopes.js";

/** The files of one language. Each is parsed when it is first needed. */
export class Project implements Layout {
  readonly units = new Map<string, string[]>();
  readonly manifests = new Map<string, string>();
  readonly #unitOf = new Map<string, string>();
  readonly #parsed = new Map<string, FileNames | undefined>();
  readonly #holders = new Map<string, string[]>();
  readonly #readers = new Map<SourceLanguage, TreeReader>();

  private constructor(
    readonly rootName: string,
    readonly dialect: Dialect,
    readonly sources: ReadonlyMap<string, string>,
  ) {}

  /** `sources` holds each file's text, by its path from `root`. */
  static async open(root: string, dialect: Dialect, sources: ReadonlyMap<string, string>): Promise<Project> {
    const project = new Project(basename(root), dialect, sources);
    const folders = new Set<string>();
    for (const [path, source] of sources) {
      const [unit, language] = [dialect.unitOf(path, source), languageOf(path) as SourceLanguage];
      project.#unitOf.set(path, unit);
      if (!project.units.get(unit)?.push(path)) project.units.set(unit, [path]);
      if (!project.#readers.has(language)) project.#readers.set(language, await treeReader(language));
      for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
    }
    for (const folder of dialect.manifest ? folders : []) {
      const manifest = join(root, folder, dialect.manifest as string);
      if (lstatSync(manifest, { throwIfNoEntry: false })?.isFile())
        project.manifests.set(folder, readSource(manifest).replace(/^\ufeff/, ""));
    }
    return project;
  }

  unitOf({ path }: FileNames): string {
    return this.#unitOf.get(path) as string;
  }

  /** The paths of the files whose text holds a word, in one unit or in all. */
  holding(word: string, unit?: string): string[] {
    const key = JSON.stringify([word, unit]);
    const paths = unit === undefined ? this.sources.keys() : (this.units.get(unit) ?? []);
    if (!this.#holders.has(key))
      this.#holders.set(
        key,
        [...paths].filter((path) => this.sources.get(path)?.includes(word)),
      );
    return this.#holders.get(key) as string[];
  }

  /** Undefined for a file that takes too long to parse. */
  file(path: string): FileNames | undefined {
    if (!this.#parsed.has(path)) {
      const reader = this.#readers.get(languageOf(path) as SourceLanguage) as TreeReader;
      this.#parsed.set(path, FileNames.read(path, this.sources.get(path) as string, this.dialect, reader));
    }
    return this.#parsed.get(path);
  }
}
