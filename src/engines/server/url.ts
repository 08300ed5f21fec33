import { UsageError } from "../../core/errors.js";

/** What people paste from an OpenAI client's settings or from a curl command. */
const ENDPOINT_SUFFIX = /(\/v1(\/(chat\/)?completions)?|\/completion)?\/*$/;

/** The server's root, with a scheme and no final slash. A proxy's path prefix is kept. */
export function normalizeServerUrl(typed: string): string {
  const text = typed.trim();
  const absolute = text.includes("://") ? text : `http://${text}`;
  const url = URL.canParse(absolute) ? new URL(absolute) : undefined;
  if (url?.username || url?.password) {
    throw new UsageError("--server cannot hold a user name or password. Put the server's key in CURB_API_KEY.");
  }
  // The URL parser would find a host in each of "8080", "/models/a.gguf", "./a" and "http:/a".
  const hostless = /^(\d+$|[/.]|\w+:\/(?!\/)|https?\/\/)/i.test(text);
  if (!url || hostless || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(
      `--server ${JSON.stringify(typed)} is not an HTTP address. Use one like http://localhost:8080.`,
    );
  }
  return url.origin + url.pathname.replace(ENDPOINT_SUFFIX, "");
}
