import { readFileSync } from "node:fs";
import { Command } from "commander";
import { byLikeness } from "../core/likeness.js";
import { type BenchFlags, withBenchFlags } from "./bench-flags.js";
import { doctor } from "./commands/doctor.js";
import { printGrammar } from "./commands/grammar.js";
import { interactive } from "./commands/interactive.js";
import { addModelsCommand } from "./commands/models.js";
import { run } from "./commands/run.js";
import { addServeCommand } from "./commands/serve.js";
import { compactSession, exportSession, listSessions, removeSessions, showSession } from "./commands/sessions.js";
import { trustWorkspace } from "./commands/trust.js";
import { type Flags, withModelFlags, withSessionFlags } from "./flags.js";
import { printableLine } from "./output/terminal-text.js";

export function buildProgram(signal: AbortSignal): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("curb")
    .description(description)
    .version(version)
    .exitOverride()
    // Flags after a command's name are that command's, even where the terminal has the same.
    .enablePositionalOptions()
    .configureOutput({
      outputError: (text, write) => write(`curb: ${printableLine(text.replace(/^error: /, ""))}; see "curb help".\n`),
    });

  withSessionFlags(program.command("run"))
    .description("carry out one task and print the reply")
    .argument("[task...]", 'what to do; "-" reads it from standard input. Without one, a resumed turn goes on')
    .option("--stdin", "add standard input to the task")
    .option("--json", "print one JSON event a line")
    .action(async (words: string[], flags: Flags) => {
      process.exitCode = await run(words.length > 0 ? words.join(" ") : undefined, flags, signal);
    });

  addServeCommand(program, signal);
  addModelsCommand(program, signal);

  withSessionFlags(program.command("acp"))
    .description("serve the agent to an editor, over the Agent Client Protocol on standard input and output")
    .action(async (flags: Flags) => (await import("./commands/acp.js")).acp(flags, version, signal));

  withBenchFlags(program.command("bench"))
    .description("run tasks under several budgets, and report which one pays")
    .action(async (flags: BenchFlags) => (await import("./commands/bench.js")).bench(flags, signal));

  withModelFlags(program.command("grammar"))
    .description("print the GBNF grammar that a step gets")
    .option("--action-rule <rule>", "when a step may write prose: by-state, calls-only or always-free")
    .option("--after-success", "for a step that follows results with no failure (default: a turn's first step)")
    .option("--final", "for the forced final step")
    .action((flags: Flags) => printGrammar(flags, signal));

  withModelFlags(program.command("doctor"))
    .description("check the engine, the model, its speed and whether a budget holds")
    .option("--sandbox", "fail if the sandbox can't start")
    .option("--json", "print one JSON check a line")
    .action(async (flags: Flags) => {
      process.exitCode = await doctor(flags, signal);
    });

  program
    .command("trust")
    .description(
      "let the workspace's harness.config.json, as it is now, grant permissions, set a check and the sandbox, start MCP servers and choose a server or an engine",
    )
    .option("--cwd <dir>", "the workspace (default: this folder)")
    .action((flags: { cwd?: string }) => trustWorkspace(flags.cwd ?? "."));

  program
    .command("undo")
    .description("take back what the workspace's last turn changed, after listing it")
    .option("--redo", "take back the last undo")
    .option("--all", "also take back the changes that may be yours, such as those made during a check")
    .option("-y, --yes", "do it without asking")
    .option("--cwd <dir>", "the workspace (default: this folder)")
    .action(async (flags: Flags) => {
      process.exitCode = await (await import("./commands/undo.js")).undo(flags, signal);
    });

  addSessionCommands(program.command("sessions").description("list, show, export, remove or compact stored sessions"));
  addTerminal(program, signal);
  return program;
}

/** Comes last, since a command inherits the program's settings when it is added. */
function addTerminal(program: Command, signal: AbortSignal): void {
  withSessionFlags(program)
    .usage("[options]            talk in the terminal\n       curb <command> [options]")
    .helpCommand(true)
    .allowExcessArguments()
    .hook("preSubcommand", (_, command) => {
      if (Object.keys(program.opts()).length > 0) program.error(`flags go after the command: curb ${command.name()} …`);
    })
    .action(async (flags: Flags) => {
      const [word] = program.args;
      if (word !== undefined) {
        const [nearest] = byLikeness(
          word,
          program.commands.map((command) => command.name()),
        );
        program.error(`unknown command '${word}' (the nearest is ${nearest}; a task goes after "curb run")`);
      }
      process.exitCode = await interactive(flags, signal);
    });
}

function addSessionCommands(sessions: Command): void {
  sessions
    .command("list", { isDefault: true })
    .description("list sessions, latest first")
    .option("--json", "print one JSON object a line")
    .action(listSessions);
  sessions
    .command("show <id>")
    .description("print a session and its subagents, with long texts shortened")
    .option("--json", "print it whole, as JSON")
    .action(showSession);
  sessions
    .command("export <id>")
    .description("print a session whole, as JSON")
    .option("--markdown", "as Markdown instead")
    .action(exportSession);
  sessions.command("remove <ids...>").alias("rm").description("delete sessions").action(removeSessions);
  sessions
    .command("compact <id>")
    .description("rewrite a log without its torn records and those that a compaction replaced")
    .action(compactSession);
}
