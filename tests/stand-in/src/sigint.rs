//! SIGINT, the only way to interrupt gdb while a console command runs the program.

use std::sync::atomic::{AtomicBool, Ordering};

static RECEIVED: AtomicBool = AtomicBool::new(false);

extern "C" fn note(_signal: libc::c_int) {
    RECEIVED.store(true, Ordering::Relaxed);
}

pub fn listen() {
    // SAFETY: the handler only stores to an atomic.
    unsafe { libc::signal(libc::SIGINT, note as extern "C" fn(libc::c_int) as libc::sighandler_t) };
}

/// Whether one has arrived since the last call.
pub fn take() -> bool {
    RECEIVED.swap(false, Ordering::Relaxed)
}
