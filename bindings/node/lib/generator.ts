import { isMainThread } from "node:worker_threads";

import { calling, FloeidError, fromNative, invalid } from "./errors.js";
import { decimal, decode, Decoded, encode, Encoding, Id, LayoutOptions, toJson } from "./formats.js";
import { Core, native } from "./native.js";

export interface GeneratorOptions extends LayoutOptions {
  /** Where to lease a node: a folder or a URL. */
  store?: string;
  /** The pool in the store. IDs are unique within one store and service. */
  service?: string;
  /** In place of a store, a fixed node that no other process has. */
  node?: number;
  /** The first and the last node that may be leased. */
  nodes?: [number, number];
  /** How long a lease lasts without renewal; 10,000 by default. */
  leaseMs?: number;
  /** How far the clock may step back before that is an error; 10 by default. */
  toleranceMs?: number;
  /** How far times may run ahead of the clock in a burst. */
  borrowMs?: number;
  /** Only IDs above this one are issued. */
  after?: Id;
  /** Makes `id % n` even at low traffic. */
  spread?: boolean;
}

/** A generator's state, for health checks and metrics. */
export interface Status {
  /** Why no ID could be issued; null when healthy. */
  fault: FloeidError | null;
  node: number | null;
  /** How long IDs would keep flowing if the store went away; null on a fixed node. */
  leaseLeftMs: number | null;
  epochLeftMs: number;
  lastStoreError: string | null;
  failedRenewals: number;
  lostLeases: number;
  storeLosses: number;
  nodeChanges: number;
  fullTicks: number;
  backwardSteps: number;
}

/** Issues unique, rising IDs. Make one for the process or worker. It doesn't keep that alive, and releases its node at exit. */
export class Generator {
  readonly #core: Core;
  readonly #nextId: () => bigint;
  /** The layout's fields and epoch, in the form that `decode` and `idRange` take. */
  readonly layout: string;

  /** Blocks the event loop while it claims a node. `Generator.start` doesn't. */
  constructor(options: GeneratorOptions) {
    this.#core = options instanceof native.Core ? options : calling(() => new native.Core(settings(options)));
    this.#nextId = this.#core.nextIdFunction();
    this.layout = this.#core.layout();
  }

  /** Claims a node on another thread. */
  static async start(options: GeneratorOptions): Promise<Generator> {
    const core = await native.start(settings(options)).catch((error) => Promise.reject(fromNative(error)));
    return new this(core as unknown as GeneratorOptions);
  }

  /** A new ID, larger than any that this generator has returned before. */
  nextId(): bigint {
    try {
      return this.#nextId();
    } catch (error) {
      throw fromNative(error);
    }
  }

  /** A new ID as text, which is the form for JSON. */
  nextString(encoding?: Encoding): string {
    return encoding === undefined ? this.nextId().toString() : encode(this.nextId(), encoding);
  }

  /** `count` new IDs in rising order, up to a million. */
  nextBatch(count: number): bigint[] {
    if (!Number.isSafeInteger(count)) {
      throw invalid(`a batch can't have ${count} IDs`);
    }
    return calling(() => this.#core.nextBatch(count));
  }

  /** Takes an ID of this generator's layout apart. */
  decode(id: Id): Decoded {
    return decode(id, this.layout);
  }

  /** The state right now. It uses up no ID, and doesn't ask the store. */
  status(): Status {
    const { fault, ...rest } = JSON.parse(this.#core.status());
    const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    const fields = Object.entries(rest).map(([name, value]) => [camelCase(name), value]);
    return { fault: fault && new FloeidError(fault), ...Object.fromEntries(fields) };
  }

  /** Stops the generator for good, and gives its node back. It waits up to 5 s for the store. */
  close(): void {
    calling(() => this.#core.close());
  }
}

function settings(options: GeneratorOptions | undefined): string {
  const { leaseMs, toleranceMs, borrowMs, after, ...rest } = options ?? {};
  const lengths = { lease_ms: leaseMs, tolerance_ms: toleranceMs, borrow_ms: borrowMs };
  return toJson({ ...rest, ...lengths, after: after === undefined || after === null ? null : decimal(after) });
}

// `process.exit()` runs no finalizer on the main thread. A worker's generators are finalized however it ends.
if (isMainThread) {
  process.on("exit", native.releaseAll);
}
