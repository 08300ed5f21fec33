import { basename } from "node:path";
import { messageOf } from "../../core/errors.js";
import { isRecord } from "../../core/json.js";
import { clip } from "../../core/text.js";

const MAX_DESCRIPTION_CHARS = 1024;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** What can follow a slash, and stand in any call format. */
const USABLE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u;
const SPECIFIED_NAME = /^[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u;
const UNQUOTED_DESCRIPTION = /^description:[ \t]+(?=[^"'|>\s])/m;

export interface Skill {
  readonly name: string;
  /** One line. */
  readonly description: string;
  readonly instructions: string;
  /** With links resolved. */
  readonly folder: string;
  /** The model is not told of it. */
  readonly onlyByUser: boolean;
}

/** Throws for what makes a skill unusable, and warns of other departures from the Agent Skills specification. */
export async function parseSkill(content: string, folder: string, warn: (fault: string) => void): Promise<Skill> {
  const text = content.replace(/\r\n?/g, "\n");
  const [head, frontMatter] = FRONT_MATTER.exec(text) ?? [];
  if (!head) throw new Error('it must begin with a name and a description, between two lines of "---"');
  // Text that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const fields = await parseFields((frontMatter ?? "").replaceAll("\u00a0", " "));
  const name = requireText(fields, "name").normalize();
  const description = requireText(fields, "description").replace(/[\s\p{Cc}]+/gu, " ");
  if (!USABLE_NAME.test(name)) throw new Error("its name must be 1 to 64 lowercase letters, digits and hyphens");
  if (!SPECIFIED_NAME.test(name)) warn("its name should be lowercase letters and digits, with single hyphens between");
  else if (name !== basename(folder).normalize()) warn(`its name, ${name}, should be that of its folder`);
  if (description.length > MAX_DESCRIPTION_CHARS) warn(`its description is cut to ${MAX_DESCRIPTION_CHARS} characters`);
  return {
    name,
    description: clip(description, MAX_DESCRIPTION_CHARS),
    instructions: text.slice(head.length).trim(),
    folder,
    onlyByUser: fields["disable-model-invocation"] === "true",
  };
}

async function parseFields(frontMatter: string): Promise<Record<string, unknown>> {
  const { parseDocument } = await import("yaml");
  // Every value is text. The empty line makes an error's line number the file's.
  const parse = (source: string) => parseDocument(`\n${source}`, { schema: "failsafe", logLevel: "error" });
  const strict = parse(frontMatter);
  // "Use when: …" is not YAML, but other agents accept it, so many skills have it.
  const document = strict.errors[0] ? parse(frontMatter.replace(UNQUOTED_DESCRIPTION, "description: >-\n ")) : strict;
  if (document.errors[0])
    throw new Error(`its front matter is not YAML (${messageOf(strict.errors[0]).split(":\n")[0]})`);
  const fields: unknown = document.toJS();
  return isRecord(fields) ? fields : {};
}

function requireText(fields: Record<string, unknown>, key: string): string {
  const value = fields[key] ?? "";
  if (typeof value !== "string") throw new Error(`its ${key} is not text: put it in quotes`);
  if (value.trim() === "") throw new Error(`it has no ${key}`);
  return value.trim();
}
