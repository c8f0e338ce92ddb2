// Snowflake IDs that never repeat: 64 bits, sorted by time, made in this process.

export { FloeidError, type ErrorCode } from "./errors.js";
export { onLeaseEvent, type LeaseEvent } from "./events.js";
export { decode, encode, idRange, layouts, parse } from "./formats.js";
export type { Decoded, Encoding, Id, LayoutOptions, Time } from "./formats.js";
export { Generator, type GeneratorOptions, type Status } from "./generator.js";
