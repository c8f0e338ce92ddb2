// Passing lease events to the program's listeners.

import { calling } from "./errors.js";
import { native } from "./native.js";

/**
 * Something worth logging: a claim, a failed renewal, a lost node, a store that lost writes, or a release. A warning
 * about the store's URL or settings is an event too.
 */
export interface LeaseEvent {
  level: "error" | "warn" | "info";
  message: string;
  /** A lease's events have `service`, and a claim adds `node`, `host` and more. A store's warning may have none. */
  fields: Record<string, string>;
}

const listeners = new Set<(event: LeaseEvent) => void>();
let isListening = false;

function tellListeners(eventJson: string): void {
  for (const listener of listeners) {
    listener(JSON.parse(eventJson));
  }
}

/**
 * Calls `listener` with each lease event of this process from now on.
 *
 * @returns A function that removes the listener.
 * @throws {@link FloeidError} with the code `SYSTEM` if the OS refuses the thread that delivers events.
 */
export function onLeaseEvent(listener: (event: LeaseEvent) => void): () => void {
  if (!isListening) {
    calling(() => native.listen(tellListeners));
    isListening = true;
  }
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
