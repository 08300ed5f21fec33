import { z } from "zod";

const text = z.string().min(1);

export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'use the name alone, as in "NPM_TOKEN"');

/** As the sandbox library takes them. */
const HOST = /^(?:(?:\*\.(?=[\w-]+\.))?[\w-]+(?:\.[\w-]+)*|\[[\da-fA-F:.]+\])(?::[1-9]\d{0,4})?$/;

const host = z
  .string()
  .regex(HOST, 'use a host with no scheme or path, as in "example.com", "*.example.com" or "127.0.0.1:3000"');

const rule = z
  .strictObject({
    action: z.enum(["allow", "deny"]),
    command: text
      .regex(/^\s*(?:\*|[^\s*'"\\$`;&|<>()]+(?:\s+[^\s*'"\\$`;&|<>()]+)*(?:\s+\*)?)\s*$/, {
        error: 'use the plain words of one command, and at most a last " *", as in "npm test *"',
      })
      .describe('The words of a command. A last "*" stands for any further arguments.')
      .optional(),
    edit: text
      .regex(/^(?:[^*\0]+|(?:[^*\0]*\/)?\*\*?)$/, 'name a file or a folder, as in "src/", with no pattern inside it')
      .describe("A file, or a folder with all below it, from the workspace.")
      .optional(),
    host: host.describe("A host that fetch reaches. Without a port it stands for every port.").optional(),
  })
  .refine(
    ({ action: _, ...kinds }) => Object.values(kinds).filter(Boolean).length === 1,
    'give it "command" or "edit" or "host"',
  );

export const sandboxSchema = z
  .union([
    z.boolean(),
    z
      .strictObject({
        folders: z.array(text).describe("Further folders that commands may write, from the workspace or from ~."),
        hosts: z.array(host).describe("Hosts that commands may reach."),
        variables: z.array(variableName).describe("Variables that commands get although they hold credentials."),
      })
      .partial(),
  ])
  .describe("Runs commands in a sandbox. They need no approval then, nor do edits in the workspace.");

export const permissionsSchema = z
  .strictObject({
    allow: z.array(text).describe("Whole shell commands that run without asking."),
    rules: z.array(rule).describe("Commands, edits and hosts that are allowed or denied. Deny wins."),
  })
  .partial();
