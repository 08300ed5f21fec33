import { existsSync } from "node:fs";
import { join } from "node:path";
import { usualAfterEdit } from "../../../coding/usual-after-edit.js";
import { CONFIG_FILE } from "../../../config/paths.js";
import { repositoryRoot } from "../../../workspace/repository.js";
import type { SlashCommand } from "./command.js";

const FILE = "AGENTS.md";
/** The first of each kind is attached, since a small model that has read nothing invents a project. */
const SOURCES = [
  [FILE, "CLAUDE.md"],
  ["README.md", "README.rst", "README"],
  ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "Makefile", "CMakeLists.txt"],
];

export const init: SlashCommand = {
  about: `draft an ${FILE} for this project`,
  async run({ screen, session: { workspace, start }, conversation }) {
    const exists = (name: string): boolean => existsSync(join(workspace, name));
    const files = SOURCES.flatMap((names) => names.find(exists) ?? []);
    const text = [
      exists(FILE) ? `Improve the file ${FILE}, and keep what is true in it.` : `Create the file ${FILE}.`,
      "In at most 30 lines, it tells a programmer who is new here what this project is, the commands that build and test it, where things are, and the conventions to keep.",
      `Write only what ${files.length > 0 ? `${files.join(", ")} and the other files` : "the files"} here show. Change no other file.`,
    ].join(" ");
    await conversation.takeTurn({ typed: "/init", text, files, skipsCheck: true });
    if (exists(FILE)) screen.note(`Read ${FILE} and correct it. Each new session starts with it.`);
    const entries = start.config.afterEdit
      ? []
      : await usualAfterEdit(workspace, await repositoryRoot(workspace, start.home));
    if (entries.length === 0) return;
    screen.note(`To have each edit checked, add this to ${CONFIG_FILE}, and then run "curb trust":`);
    const lines = JSON.stringify({ afterEdit: entries }, null, 2).split("\n");
    screen.print({ rows: lines.map((text) => ({ lead: "", text })) });
  },
};
