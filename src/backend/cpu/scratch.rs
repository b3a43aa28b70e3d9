//! The working memory that generated code asks for.

use super::kernel::{SCRATCH_SYMBOL, ScratchLayout};
use crate::ir::{Builder, Function, Value};
use crate::{Error, Result};

/// Which parameter of the kernel points to [`ScratchLayout::saved`].
pub const SAVED_PARAMETER: usize = 4;

/// Adds `bytes` to the working memory of a vectorised kernel. Gives a pointer to them, which is
/// aligned to a cache line, and a builder for code that runs once in each call.
pub fn grow(kernel: Function<'_>, bytes: u64) -> Result<(Builder<'_>, Value<'_>)> {
    let find = || {
        let constant =
            kernel.module().globals().into_iter().find(|it| it.name() == SCRATCH_SYMBOL)?;
        let layout = bytemuck::try_pod_read_unaligned(&constant.initializer()?.as_bytes()?).ok()?;
        Some((constant, layout, Builder::before(kernel.entry()?.terminator()?)))
    };
    let (constant, layout, b): (_, ScratchLayout, _) =
        find().ok_or_else(|| Error::internal("expand-images", "the function is no kernel"))?;
    let start = layout.bytes.next_multiple_of(64);
    let grown = ScratchLayout { bytes: start + bytes, ..layout };
    constant.set_initializer(b.bytes(bytemuck::bytes_of(&grown)));
    let pointer = b.offset(kernel.parameters()[SAVED_PARAMETER], b.u64(start - layout.saved));
    Ok((b, pointer))
}
