import type { ErrorObject } from "ajv";
import { clip } from "../../core/text.js";

const MAX_PROBLEMS = 4;
const MAX_PROBLEM_CHARS = 200;

export function invalidArguments(tool: string, problems: readonly string[]): string {
  const shown = [...new Set(problems)].slice(0, MAX_PROBLEMS).map((problem) => clip(problem, MAX_PROBLEM_CHARS));
  return `Invalid arguments: ${shown.join("; ")}. Call ${tool} again with that fixed.`;
}

export function describeProblem({ keyword, instancePath, params, message }: ErrorObject): string {
  const path = instancePath.split("/").slice(1);
  const subject = path.length > 0 ? `"${path.join(".")}"` : "the arguments";
  const member = (name: string): string => `"${[...path, name].join(".")}"`;
  switch (keyword) {
    case "required":
      return `${member(params.missingProperty)} is missing`;
    case "additionalProperties":
      return `${member(params.additionalProperty)} is not an argument, leave it out`;
    case "enum":
      return `${subject} must be one of ${JSON.stringify(params.allowedValues)}`;
    case "const":
      return `${subject} must be ${JSON.stringify(params.allowedValue)}`;
    default:
      return `${subject} ${message}`;
  }
}
