import { z } from "zod";

const text = z.string().min(1);
const seconds = z.number().positive().max(3600, "use seconds, at most 3600");

const PROGRAM_KEYS = ["command", "args", "env", "cwd"] as const;
const ADDRESS_KEYS = ["url", "headers"] as const;

const server = z
  .strictObject({
    type: z
      .enum(["stdio", "http", "streamable-http", "streamableHttp"], 'use "stdio" or "http"; "sse" is not supported')
      .describe('Optional: "command" or "url" says the same.'),
    command: text.describe("The program to start, without its arguments."),
    args: z.array(z.string()),
    env: z
      .record(z.string().regex(/^[A-Za-z_]\w*$/, 'use letters, digits and "_"'), z.string())
      .describe("The program's variables, beside HOME, LOGNAME, PATH, SHELL, TERM and USER."),
    cwd: text.describe("Where the program runs; by default, in this file's folder."),
    url: text.describe("The address of a streamable HTTP server."),
    headers: z.record(z.string(), z.string()),
    tools: z.array(text).min(1).describe("The tools to offer, by the server's own names; by default, all."),
    timeout: seconds.describe("The seconds that a call may take; by default, 120."),
    startTimeout: seconds.describe("The seconds that starting and listing the tools may take; by default, 30."),
    disabled: z.boolean(),
  })
  .partial()
  .superRefine((settings, context) => {
    if (settings.disabled) return;
    const isProgram = settings.type ? settings.type === "stdio" : settings.url === undefined;
    const [[needed], foreign] = isProgram ? [PROGRAM_KEYS, ADDRESS_KEYS] : [ADDRESS_KEYS, PROGRAM_KEYS];
    const stray = foreign.find((key) => settings[key] !== undefined);
    if (settings[needed] === undefined) {
      context.addIssue(settings.type ? `its type needs "${needed}"` : 'give it a "command" or a "url"');
    } else if (stray) context.addIssue(`"${stray}" does not go with "${needed}"`);
  });

/** A name starts each of its tools' names, which every call format must be able to spell. */
const serverName = z.string().regex(/^[A-Za-z][\w-]{0,31}$/, 'use a letter, then up to 31 letters, digits, "_" or "-"');

export const mcpServersSchema = z.record(serverName, server).describe("MCP servers whose tools the model may call.");
