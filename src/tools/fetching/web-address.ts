import { ToolError } from "../../core/errors.js";
import { clip } from "../../core/text.js";

/** The address that the model wrote, or that a page at `base` redirects to. */
export function webAddress(written: string, base?: URL): URL {
  const url = URL.canParse(written.trim(), base?.href) ? new URL(written.trim(), base) : undefined;
  const subject = `${base ? `${base.host} redirects to ` : ""}${JSON.stringify(clip(written, 200))}`;
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw new ToolError(`Not fetched: ${subject}. Only a whole address that starts with https:// or http:// can be.`);
  if (url.username || url.password) throw new ToolError("Not fetched: the address holds a user name or a password.");
  return url;
}
