// Reading and writing IDs. None of this needs a generator.

import { calling, invalid } from "./errors.js";
import { native } from "./native.js";

/** An ID, or its decimal digits. Never a number, which would round it. */
export type Id = bigint | string;
/** A date, Unix milliseconds, or ISO 8601: a day in UTC, or a time with its offset. */
export type Time = Date | number | string;
export type Encoding = "decimal" | "hex" | "base32" | "base36" | "base58" | "base62";

export interface LayoutOptions {
  /** A preset's name, or fields such as `time=41,node=10,sequence=12`. */
  layout?: string;
  /** Replaces the layout's epoch. */
  epoch?: Time;
}

/** The fields of an ID. */
export interface Decoded {
  /** The start of the ID's tick. */
  time: Date;
  unixMs: number;
  node: number;
  sequence: number;
  /** The node's named parts, such as `datacenter` and `worker`. */
  parts: Record<string, number>;
}

/** Takes an ID apart. An ID doesn't say which layout made it, so give the generator's. */
export function decode(id: Id, options: LayoutOptions | string = {}): Decoded {
  const request = toJson({ ...layoutOptions(options), id: decimal(id) });
  const { unix_ms: unixMs, node, sequence, parts } = JSON.parse(calling(() => native.decode(request)));
  return { time: new Date(unixMs), unixMs, node, sequence, parts };
}

/** The lowest and the highest ID from `start` up to but not including `end`; null if no ID has such a time. */
export function idRange(start: Time, end: Time, options: LayoutOptions | string = {}): [bigint, bigint] | null {
  const ids = JSON.parse(calling(() => native.idRange(toJson({ ...layoutOptions(options), start, end }))));
  return ids && [BigInt(ids[0]), BigInt(ids[1])];
}

/** The ID as text. */
export function encode(id: Id, encoding: Encoding): string {
  return calling(() => native.encode(decimal(id), encoding));
}

/** Reads what `encode` wrote. */
export function parse(text: string, encoding: Encoding = "decimal"): bigint {
  return calling(() => native.parse(text, encoding));
}

/** Each preset's name, with its fields. */
export function layouts(): Record<string, string> {
  return JSON.parse(native.layouts());
}

/** @internal */
export function decimal(id: Id): string {
  if (typeof id !== "bigint" && typeof id !== "string") {
    throw invalid(`an ID must be a bigint or a string, and this is of the type ${typeof id}. A number may be rounded`);
  }
  return id.toString();
}

/**
 * JSON would turn NaN and an invalid date into null, which means "not set". A bigint node or time is welcome.
 * @internal
 */
export function toJson(fields: object): string {
  return JSON.stringify(fields, function (this: Record<string, unknown>, name: string, value: unknown) {
    const given = this[name];
    if ((typeof given === "number" || given instanceof Date) && !Number.isFinite(Number(given))) {
      throw invalid(`${name} can't be ${given}`);
    }
    return typeof value === "bigint" ? Number(value) : value;
  });
}

function layoutOptions(options: LayoutOptions | string): LayoutOptions {
  return typeof options === "string" ? { layout: options } : options;
}
