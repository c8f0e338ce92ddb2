//! The allocator of every command. It is chosen for `floeid serve`, whose memory should follow its open connections.

use mimalloc::{MiMalloc, sys};

/// Each connection has two 8 KiB buffers, and usually touches only the start of each. mimalloc reuses such a block for
/// another of the same size, so its end stays untouched and takes no memory. glibc's allocator cuts freed blocks up
/// anew, so connections that come and go end up touching all of them.
#[global_allocator]
static ALLOCATOR: MiMalloc = MiMalloc;

/// Turns off mimalloc's delay before it returns free pages to the OS. With the delay, clients that all reconnect at
/// once would have their old and their new buffers in memory together.
///
/// Call this before any thread is started.
pub fn return_free_pages_at_once() {
    // SAFETY: the call only sets a number, and no other thread exists yet to read it.
    unsafe { sys::mi_option_set(sys::mi_option_purge_delay, 0) };
}
