import { createHash, type Hash } from "node:crypto";
import { constants, createReadStream, statSync } from "node:fs";
import { type FileHandle, mkdir, open, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { CurbError } from "../core/errors.js";
import { progressReporter, type WeightsContext } from "./context.js";
import { requireSpace } from "./disk-space.js";
import { type HubFile, hubGet, hubUrl, passingFault, rethrowAsFault, retrying } from "./hub.js";

/** A file on its way. `hash` covers its first `bytes` bytes. */
interface Transfer {
  readonly url: URL;
  readonly label: string;
  readonly size: number;
  readonly output: FileHandle;
  readonly report: (doneBytes: number) => void;
  hash: Hash;
  bytes: number;
}

/** Downloads into `folder`, going on from what an earlier run left there, and returns the verified files' paths. */
export async function downloadFiles(
  repo: string,
  files: readonly HubFile[],
  folder: string,
  context: WeightsContext,
): Promise<string[]> {
  const pathOf = (file: HubFile): string => join(folder, posix.basename(file.path));
  await mkdir(folder, { recursive: true });
  const missingBytes = files.reduce((sum, file) => sum + file.size - sizeOnDisk(pathOf(file)), 0);
  await requireSpace(folder, missingBytes);
  for (const file of files) {
    const resumed = sizeOnDisk(pathOf(file)) > 0;
    // Bytes left by a crash may be at fault rather than the hub, so a resumed file gets a fresh try.
    const intact =
      (await download(repo, file, pathOf(file), context)) ||
      (resumed && (await download(repo, file, pathOf(file), context)));
    if (!intact) {
      throw new CurbError(
        `${repo}/${file.path} doesn't match the size and checksum that the hub lists, so it was deleted; run again, or check HF_ENDPOINT.`,
      );
    }
  }
  return files.map(pathOf);
}

/** Whether the file is intact. If not, it is deleted. */
async function download(repo: string, file: HubFile, path: string, context: WeightsContext): Promise<boolean> {
  const transfer: Transfer = {
    url: hubUrl(`${repo}/resolve/main/${file.path.split("/").map(encodeURIComponent).join("/")}`, context),
    label: `${repo}/${file.path}`,
    size: file.size,
    output: await open(path, constants.O_CREAT | constants.O_WRONLY),
    report: progressReporter(context, { phase: "download", name: posix.basename(file.path), totalBytes: file.size }),
    hash: createHash("sha256"),
    bytes: 0,
  };
  try {
    for await (const chunk of createReadStream(path, { signal: context.signal, highWaterMark: 1 << 20 })) {
      advance(transfer, chunk);
    }
    let furthest = transfer.bytes;
    const madeProgress = (): boolean => {
      const before = furthest;
      furthest = Math.max(furthest, transfer.bytes);
      return furthest > before;
    };
    await retrying(context, () => fetchRest(transfer, context), madeProgress);
  } finally {
    await transfer.output.close();
  }
  const intact = transfer.bytes === file.size && (!file.sha256 || transfer.hash.digest("hex") === file.sha256);
  if (!intact) await rm(path);
  return intact;
}

async function fetchRest(transfer: Transfer, context: WeightsContext): Promise<void> {
  if (transfer.bytes >= transfer.size) return;
  const { url, label, output } = transfer;
  const range = transfer.bytes > 0 ? { range: `bytes=${transfer.bytes}-` } : undefined;
  const response = await hubGet(url, label, { ...range }, context);
  if (response.status !== 206) {
    // The server ignored the range and is sending the whole file.
    transfer.bytes = 0;
    transfer.hash = createHash("sha256");
  }
  for await (const chunk of withFaults(response.body ?? [], url)) {
    // By position, not appended: a suspended process that wakes after losing its lock can then do no harm.
    for (let done = 0; done < chunk.length; ) {
      done += (await output.write(chunk, done, chunk.length - done, transfer.bytes + done)).bytesWritten;
    }
    advance(transfer, chunk);
    if (transfer.bytes > transfer.size) return;
  }
  if (transfer.bytes < transfer.size) throw passingFault(url, `${label} ended early`);
}

function advance(transfer: Transfer, chunk: Uint8Array): void {
  transfer.hash.update(chunk);
  transfer.bytes += chunk.length;
  transfer.report(Math.min(transfer.bytes, transfer.size));
}

/** Marks the network's errors, as opposed to those of the disk that the caller writes to. */
async function* withFaults(body: AsyncIterable<Uint8Array> | Uint8Array[], url: URL): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    rethrowAsFault(url)(error);
  }
}

function sizeOnDisk(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
