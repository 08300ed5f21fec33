import type { Secrets } from "../../workspace/secrets/filter.js";

const RETRY_MS = 50;

export interface MaskedOutput {
  write(text: string): void;
  end(): void;
}

/** Masks what a call prints as it runs. A command may print a secret file that it has just made, so text waits for a look at the files. */
export function maskedOutput(secrets: Secrets, onOutput: (text: string) => void): MaskedOutput {
  const stream = secrets.stream();
  let waiting = "";
  let timer: NodeJS.Timeout | undefined;
  const pass = (ends: boolean): void => {
    clearTimeout(timer);
    timer = undefined;
    if (waiting !== "" && !secrets.refresh(ends)) {
      timer = setTimeout(pass, RETRY_MS, false).unref();
      return;
    }
    const text = stream.push(waiting) + (ends ? stream.end() : "");
    waiting = "";
    if (text !== "") onOutput(text);
  };
  return {
    write(text) {
      waiting += text;
      if (!timer) pass(false);
    },
    end: () => pass(true),
  };
}
