//! Stacks for work that may need more than the caller's thread has.

use crate::{Error, Result};
use memmap2::MmapMut;
use std::sync::{Mutex, PoisonError};

/// LLVM recurses as deep as its input nests. This is enough for all within the [limits](crate::limits).
const COMPILE_BYTES: usize = 256 << 20;

/// The free address space above which compilations need not look out for each other.
const AMPLE_BYTES: usize = 4 * COMPILE_BYTES;

/// What a compilation is granted where addresses are short: a base, and more for each input byte.
struct Ration {
    base: usize,
    per_byte: usize,
}

const STACK: Ration = Ration { base: 8 << 20, per_byte: 64 };
const HEAP: Ration = Ration { base: 48 << 20, per_byte: 128 };

impl Ration {
    fn of(&self, input: &[u8]) -> usize {
        (self.base + self.per_byte * input.len()).min(COMPILE_BYTES)
    }
}

/// Compiles `input` on a stack of its own.
///
/// LLVM cannot survive a failed allocation. So under a low `RLIMIT_AS` compilations take turns, each
/// with a stack that suits its input, and one that would have no room left is refused.
pub fn compile_on_own<R>(input: &[u8], compile: impl FnOnce() -> Result<R>) -> Result<R> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    if check_room(AMPLE_BYTES).is_ok() {
        return stacker::grow(COMPILE_BYTES, || {
            drop(turn);
            compile()
        });
    }
    check_room(STACK.of(input) + HEAP.of(input))?;
    stacker::grow(STACK.of(input), compile)
}

/// Calls `run` with at least `bytes` of stack, which is the thread's own if that has enough left.
pub fn with_at_least<R>(bytes: usize, run: impl FnOnce() -> R) -> Result<R> {
    if stacker::remaining_stack().is_some_and(|left| left >= bytes) {
        return Ok(run());
    }
    check_room(2 * bytes)?;
    Ok(stacker::grow(bytes, run))
}

/// `stacker` panics if it gets no memory, so the system is asked first.
fn check_room(bytes: usize) -> Result<()> {
    let refused = |error| {
        Error::System(format!("no room for {} MiB of stack and heap: {error}", bytes >> 20))
    };
    MmapMut::map_anon(bytes).map(drop).map_err(refused)
}
