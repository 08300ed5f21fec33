import { StringDecoder } from "node:string_decoder";
import type { Secrets } from "../../workspace/secrets/filter.js";

/** A page near the start of a large file should not wait for the rest to be masked. */
const SLICE_BYTES = 64 * 1024;
/** A page may begin inside a private key, which is known by its header. */
const LINES_BEFORE = 200;
const NEWLINE = 0x0a;

/** Masks from shortly before `firstLine` on. What comes earlier is only there to be counted. */
export async function* maskedChunks(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  firstLine: number,
  secrets: Secrets,
): AsyncGenerator<Buffer> {
  const [decoder, stream] = [new StringDecoder(), secrets.stream()];
  let skipped = firstLine - 1 - LINES_BEFORE;
  for await (const chunk of chunks) {
    let start = 0;
    while (skipped > 0 && start < chunk.length) {
      const end = chunk.indexOf(NEWLINE, start) + 1;
      if (end > 0) skipped--;
      start = end || chunk.length;
    }
    yield chunk.subarray(0, start);
    for (let at = start; at < chunk.length; at += SLICE_BYTES)
      yield Buffer.from(stream.push(decoder.write(chunk.subarray(at, at + SLICE_BYTES))));
  }
  yield Buffer.from(stream.push(decoder.end()) + stream.end());
}

/** Without it, a model takes a mask for the fault that it is looking for. */
export function maskRemark(terse: boolean): string {
  const meaning = "Each [secret:…] stands for a real value in the file. Copy it as it is to keep that value.";
  return terse ? meaning : `${meaning} If the task needs the value, read with "reveal": true, which asks the user.`;
}
