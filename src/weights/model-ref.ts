import { UsageError } from "../core/errors.js";

export interface HubRef {
  /** `owner/name`. Safe as a relative path. */
  readonly repo: string;
  /** In upper case. */
  readonly quant?: string;
  readonly file?: string;
}

const CONVERTED_QUANTS = ["Q4_0", "Q8_0"] as const;
export type ConvertedQuant = (typeof CONVERTED_QUANTS)[number];

const HUB_REF = /^hf:(?<repo>\w[\w.-]*\/\w[\w.-]*)(?::(?<quant>\w[\w-]*)|\/(?<file>.+\.gguf))?$/i;

/** Undefined for a local path. */
export function parseHubRef(model: string): HubRef | undefined {
  if (!/^hf:/i.test(model)) return undefined;
  const { repo, quant, file } = HUB_REF.exec(model)?.groups ?? {};
  if (repo === undefined || (file !== undefined && !staysInFolder(file))) {
    throw new UsageError(
      `${JSON.stringify(model)} is not a hub model; write hf:OWNER/NAME, hf:OWNER/NAME:QUANT or hf:OWNER/NAME/FILE.gguf.`,
    );
  }
  return { repo, quant: quant?.toUpperCase(), file };
}

export function parseConvertedQuant(quant: string | undefined, source: string): ConvertedQuant {
  const found = CONVERTED_QUANTS.find((known) => known === (quant?.toUpperCase() ?? "Q4_0"));
  if (found === undefined) {
    throw new UsageError(`${source} holds safetensors, which curb can't convert to ${quant}; use :Q4_0 or :Q8_0.`);
  }
  return found;
}

/** Whether a `/`-separated name from someone else names a file below a folder, on every platform. */
export function staysInFolder(path: string): boolean {
  return path.split("/").every((segment) => !/^[. ]*$|[\\:\p{Cc}]/u.test(segment));
}
