import { isUtf8 } from "node:buffer";

/** A byte that is not UTF-8 is spelled as the lone surrogate at this offset, as Python does. */
const ESCAPE = 0xdc00;

/** A name as text that `osPath` turns back into the same bytes, whatever their encoding. */
export function nameOfBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

/** What the file system takes for a path that may hold such names. */
export function osPath(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  return Buffer.concat(
    Array.from(path, (char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - ESCAPE))),
  );
}
