import { CurbError, codeOf, messageOf } from "../../core/errors.js";
import { ConnectionLostError } from "../engine.js";

const MAX_DETAIL_CHARS = 200;

/** Requests that ran together filled the memory that their slots share. Each may fit alone. */
export class SharedPoolFullError extends ConnectionLostError {}

/** The server answered, with a status that says it has no such route or takes no such request. */
export class RefusedError extends CurbError {}

/** Puts what went wrong with one server into words, none of which is its key. */
export class Failures {
  constructor(
    private readonly url: string,
    private readonly apiKey: string | undefined,
  ) {}

  connection(error: unknown): ConnectionLostError {
    const reason = this.quote(codeOf(error)?.startsWith("E") ? String(codeOf(error)) : messageOf(error));
    return new ConnectionLostError(
      `The connection to ${this.url} failed (${reason}). Check that llama-server is running there, and --server.`,
    );
  }

  notLlamaServer(evidence: string): CurbError {
    return new CurbError(`${this.url} is not a llama-server: ${evidence}. Point --server at llama-server's address.`);
  }

  tooMuch(path: string, limit: string): CurbError {
    return this.notLlamaServer(`${path} answered with more than ${limit}`);
  }

  /** An error that the server itself reported, with a status or in mid-stream. */
  reported(message: string): CurbError {
    // A router says this when the process that runs the model has died, and starts it again on the next request.
    if (message.startsWith("proxy error")) return this.connection(message);
    if (message.includes("Context size has been exceeded")) {
      return new SharedPoolFullError(
        `The slots of ${this.url} have filled the context that they share. Raise its --ctx-size, or set its --parallel.`,
      );
    }
    return new CurbError(`llama-server at ${this.url} says: ${this.quote(message)}. Its log has the details.`);
  }

  status(path: string, status: number, body: string, location: unknown): CurbError {
    if (status === 401 || status === 403) {
      const problem = this.apiKey ? "refused the API key" : "needs an API key";
      return new CurbError(`${this.url} ${problem} (HTTP ${status}). Set CURB_API_KEY to the server's key.`);
    }
    if (status < 400 && typeof location === "string") {
      return new CurbError(
        `${this.url} redirects to ${this.quote(location)}. If you trust that server, pass its address as --server.`,
      );
    }
    if (status >= 502 && status <= 504) return this.connection(`HTTP ${status}`);
    const message = errorMessageIn(body);
    const isReport = message !== undefined && status !== 404;
    const error = isReport ? this.reported(message) : this.notLlamaServer(`${path} answered HTTP ${status}`);
    return status === 400 || status === 404 ? new RefusedError(error.message) : error;
  }

  /** A server's text, made fit for one line of a message. */
  quote(text: string): string {
    const safe = this.apiKey ? text.replaceAll(this.apiKey, "[key]") : text;
    return safe
      .replace(/[\s\p{Cc}]+/gu, " ")
      .slice(0, MAX_DETAIL_CHARS)
      .replace(/[. ]+$/, "");
  }
}

function errorMessageIn(body: string): string | undefined {
  try {
    const { message } = JSON.parse(body).error;
    return typeof message === "string" ? message : undefined;
  } catch {
    return undefined;
  }
}
