import { StringDecoder } from "node:string_decoder";
import type { Secrets } from "../../workspace/secrets/filter.js";

/** A page near the start of a large file should not wait for the rest to be masked. */
const SLICE_BYTES = 64 * 1024;

export async function* maskedChunks(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  secrets: Secrets,
): AsyncGenerator<Buffer> {
  const [decoder, stream] = [new StringDecoder(), secrets.stream()];
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES)
      yield Buffer.from(stream.push(decoder.write(chunk.subarray(at, at + SLICE_BYTES))));
  }
  yield Buffer.from(stream.push(decoder.end()) + stream.end());
}

/** Without it, a model takes a mask for the fault that it is looking for. */
export function maskRemark(terse: boolean): string {
  const meaning = "Each [secret:…] stands for a real value in the file. Copy it as it is to keep that value.";
  return terse ? meaning : `${meaning} If the task needs the value, read with "reveal": true, which asks the user.`;
}
