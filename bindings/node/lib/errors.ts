// The package's error class, and how an error of the native addon becomes one.

/**
 * What went wrong. Later releases may add codes.
 *
 * - `INVALID_VALUE`: an option, an ID or a time can't be used.
 * - `CLOCK`: the clock moved back, or is outside the layout's lifetime, far from the store's clock, or far behind
 *   `after`.
 * - `SEQUENCE_EXHAUSTED`: the current tick has no IDs left, and the next tick didn't come in time.
 * - `EPOCH_EXHAUSTED`: the layout's time field is used up.
 * - `LEASE_EXPIRED`: the lease on the node has run out or was lost. IDs resume when the store grants another.
 * - `CLOSED`: the generator was closed.
 * - `FIXED_NODE_SHARED`: another copy of this program has the fixed node. This is only checked on Linux.
 * - `NO_FREE_NODE`: every node of the service is taken.
 * - `LAYOUT_MISMATCH`: the service's first generator had another layout or epoch.
 * - `STORE_UNAVAILABLE`: the store can't be reached, or didn't answer in time.
 * - `STORE`: the store refused the login or a request, or what it holds can't be read.
 * - `SYSTEM`: the OS refused a thread or another resource.
 */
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

/**
 * An error as the addon reports it.
 * @internal
 */
export interface Failure {
  code: ErrorCode;
  message: string;
  retry_after_ms: number | null;
}

/** Why a call failed. */
export class FloeidError extends Error {
  override readonly name = "FloeidError";
  /** The kind of fault. Test this, and not the message. */
  readonly code: ErrorCode;
  /** For an expired lease, a full tick or a clock that moved back, how long to wait before asking again. */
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
 * Converts what the addon threw. floeid's own errors have JSON as their message. Any other comes from the napi library,
 * and is about an argument of the wrong type.
 * @internal
 */
export function fromNative(error: unknown): FloeidError {
  const { message } = error as Error;
  return message.startsWith("{") ? new FloeidError(JSON.parse(message)) : invalid(message);
}

/**
 * Runs a call to the addon, and throws any error as a `FloeidError`.
 * @internal
 */
export function calling<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    throw error instanceof FloeidError ? error : fromNative(error);
  }
}
