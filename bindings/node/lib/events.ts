import { calling } from "./errors.js";
import { native } from "./native.js";

/** Something that happened to a lease: a claim, a failed renewal, a lost node, a store that went back, or a release. */
export interface LeaseEvent {
  level: "error" | "warn" | "info";
  message: string;
  /** Always `service`; for a claim also `node`, `host` and `first_tick`. */
  fields: Record<string, string>;
}

const listeners = new Set<(event: LeaseEvent) => void>();
let isListening = false;

/** Calls `listener` with each lease event of this process. The function that it returns stops that. */
export function onLeaseEvent(listener: (event: LeaseEvent) => void): () => void {
  if (!isListening) {
    calling(() => native.listen((event) => listeners.forEach((each) => each(JSON.parse(event)))));
    isListening = true;
  }
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
