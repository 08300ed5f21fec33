import { type Rule, ruleOnCommand } from "./permission-rules.js";
import type { ApprovalRequest } from "./permissions.js";

/** What the user has allowed with "always", in one workspace. */
export class StandingGrants {
  readonly #keys = new Set<string>();
  readonly #prefixes = new Map<string, Rule[]>();

  async covers(request: ApprovalRequest): Promise<boolean> {
    if (!request.scope) return false;
    if (this.#keys.has(grantKey(request))) return true;
    const rules = request.scope === "command" ? this.#prefixes.get(request.tool) : undefined;
    return rules !== undefined && (await ruleOnCommand(request.subject, rules))?.type === "allow";
  }

  add(request: ApprovalRequest): void {
    const { tool, prefix } = request;
    this.#keys.add(grantKey(request));
    if (prefix) this.#prefixes.set(tool, [...(this.#prefixes.get(tool) ?? []), { action: "allow", command: prefix }]);
  }
}

/** What an "always" would cover, in a few words. */
export function describeGrant({ tool, scope, prefix, edits, host }: ApprovalRequest): string {
  if (scope === "repository") return "reads in this repository";
  return prefix ?? host ?? (scope === "command" ? "this exact command" : edits ? "edits in this workspace" : tool);
}

/** The rule that grants the same from a config file, if one can. */
export function ruleForGrant({ prefix, edits, host }: ApprovalRequest): Rule | undefined {
  if (host) return { action: "allow", host };
  if (edits) return { action: "allow", edit: "." };
  return prefix === undefined ? undefined : { action: "allow", command: prefix };
}

function grantKey({ tool, subject, scope, edits, host, reason }: ApprovalRequest): string {
  if (scope === "repository") return scope;
  // The reason tells a public host from the same host once it leads to a private address.
  if (host) return JSON.stringify([tool, host, reason]);
  return JSON.stringify(edits ? [] : [tool, scope === "command" ? subject : null]);
}
