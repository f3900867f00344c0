import type { z } from "zod";
import type { ErrorCode } from "../../spec/protocol.ts";
import type { Failure } from "../../spec/schemas/calls.ts";
import { logError } from "./log.ts";

/** Messages can quote the input, and must not carry a response past the inline limit. */
const MAX_MESSAGE_LENGTH = 500;

export class Refusal extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly status?: number,
  ) {
    super(message.slice(0, MAX_MESSAGE_LENGTH));
  }

  /** Any other error is the server's own trouble, such as a full disk: it is logged, and the caller may try again. */
  static from(error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    logError(error);
    return new Refusal("unavailable", "The server could not finish this call. Try again.");
  }

  envelope(runId: string | null): Failure {
    return { run_id: runId, error: { code: this.code, message: this.message } };
  }
}

/** A transfer's reader has gone, so nobody hears this refusal. Its run ends as `interrupted`. */
export class Interruption extends Refusal {
  constructor() {
    super("unavailable", "The transfer was cut off.");
  }
}

export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.infer<Schema> {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  throw new Refusal(
    "invalid_input",
    error.issues.map((it) => `${it.path.join(".") || "input"}: ${it.message}`).join("; "),
  );
}
