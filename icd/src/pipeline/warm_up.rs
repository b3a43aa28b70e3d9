//! Starts the compiler in the background, while a program makes its first buffers and layouts.

use crate::threads;
use llpc::Target;
use std::cell::Cell;
use std::sync::Once;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

/// Far longer than the work takes. A forked child has no thread to wait for.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Waits for the work when it is dropped.
struct Pending(Receiver<()>);

impl Drop for Pending {
    fn drop(&mut self) {
        self.0.recv_timeout(LONGEST_WAIT).ok();
    }
}

thread_local! {
    /// `exit` drops this before it destroys LLVM's statics.
    static PENDING: Cell<Option<Pending>> = const { Cell::new(None) };
}

/// Does nothing after the first call, or if the process can afford only one thread.
pub fn warm_up(target: Target) {
    static ONCE: Once = Once::new();
    if threads::affordable() > 1 {
        ONCE.call_once(|| {
            let (done, pending) = mpsc::channel();
            PENDING.set(Some(Pending(pending)));
            // A failure here costs nothing, and shows again in the first pipeline.
            let work = move || _ = llpc::warm_up(&target).map(|()| done.send(()));
            threads::spawn("llpc-warm-up", work).ok();
        });
    }
}
