//! Keeps the server's resident memory in step with its open connections.

use mimalloc::{MiMalloc, sys};

/// Each connection has two 8 KiB buffers and uses the start of each. Size classes keep the rest untouched; with glibc's
/// allocator, connections that come and go end up making all of it resident.
#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Otherwise clients that reconnect all at once are paid for twice. Call it before any thread is started.
pub fn return_free_pages_at_once() {
    // SAFETY: it sets a number, and no other thread exists yet to read it.
    unsafe { sys::mi_option_set(sys::mi_option_purge_delay, 0) };
}
