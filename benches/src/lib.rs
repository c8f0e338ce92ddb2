//! Shared measuring code for the benchmarks.
