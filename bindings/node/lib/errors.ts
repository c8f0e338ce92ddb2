/** What went wrong. Later releases may add codes. */
export type ErrorCode =
  | "INVALID_VALUE"
  | "CLOCK"
  | "SEQUENCE_EXHAUSTED"
  | "EPOCH_EXHAUSTED"
  | "LEASE_EXPIRED"
  | "CLOSED"
  | "FIXED_NODE_SHARED"
  | "NO_FREE_NODE"
  | "LAYOUT_MISMATCH"
  | "STORE_UNAVAILABLE"
  | "STORE"
  | "SYSTEM";

/** @internal */
export interface Failure {
  code: ErrorCode;
  message: string;
  retry_after_ms: number | null;
}

/** Why a call failed. */
export class FloeidError extends Error {
  override readonly name = "FloeidError";
  readonly code: ErrorCode;
  /** For a fault that clears by itself, how long to wait before calling again. */
  readonly retryAfterMs: number | null;

  /** @internal */
  constructor(failure: Failure) {
    super(failure.message);
    this.code = failure.code;
    this.retryAfterMs = failure.retry_after_ms;
  }
}

/** @internal */
export function invalid(message: string): FloeidError {
  return new FloeidError({ code: "INVALID_VALUE", message, retry_after_ms: null });
}

/**
 * The addon's own errors have JSON as their message. Any other is about an argument of the wrong type.
 * @internal
 */
export function fromNative(error: unknown): FloeidError {
  const { message } = error as Error;
  return message.startsWith("{") ? new FloeidError(JSON.parse(message)) : invalid(message);
}

/** @internal */
export function calling<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw error instanceof FloeidError ? error : fromNative(error);
  }
}
