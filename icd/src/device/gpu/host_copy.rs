//! Copies of images that the host makes at once, on a stream of their own.
#![allow(unsafe_code, reason = "Vulkan hands over the application's texels as a pointer")]

use super::runtime::Stream;
use crate::command::ImageTransfer;
use crate::device::linear::{self, Mover, Pattern, Size, Window};
use crate::error::{Error, Result};
use crate::memory::Span;

pub fn transfer(transfer: &ImageTransfer, stream: Box<dyn Stream>) -> Result {
    let application = match transfer {
        ImageTransfer::Upload { from: texels, .. }
        | ImageTransfer::Download { into: texels, .. } => Some(texels.memory),
        _ => None,
    };
    let mut mover = ByRows { stream, application };
    linear::transfer(transfer, &mut mover)?;
    mover.stream.mark()?.wait()
}

struct ByRows {
    stream: Box<dyn Stream>,
    /// The memory whose addresses are the host's.
    application: Option<Span>,
}

impl Mover for ByRows {
    fn copy_box(
        &mut self,
        into: Window,
        from: Window,
        [mut width, mut height, depth]: Size,
    ) -> Result {
        let is_tight = |window: &Window| window.pitches[1] == window.pitches[0] * u64::from(width);
        if let Some(blocks) =
            width.checked_mul(height).filter(|_| is_tight(&into) && is_tight(&from))
        {
            (width, height) = (blocks, 1);
        }
        let is_on_host = |window: Window| self.application == Some(window.memory);
        let (reads_host, writes_host) = (is_on_host(from), is_on_host(into));
        for position in (0..depth).flat_map(|z| (0..height).map(move |y| [0, y, z])) {
            let (target, source) = (into.row(position, width), from.row(position, width));
            if target.bytes() != source.bytes() {
                return Err(Error::usage("a copy reaches past the end of its image"));
            }
            let start = |span: Span| span.address().0 as *mut u8;
            let length = source.bytes() as usize;
            let bytes = match reads_host {
                // SAFETY: the application promises that its memory holds the rows of the region.
                true => unsafe { std::slice::from_raw_parts(start(source), length) },
                false => &self.stream.read(source)?,
            };
            match writes_host {
                // SAFETY: the same.
                true => unsafe { start(target).copy_from(bytes.as_ptr(), length) },
                false => self.stream.write(target.address(), bytes)?,
            }
        }
        Ok(())
    }

    fn fill(&mut self, _: Span, _: Pattern) -> Result {
        Err(Error::usage("the host clears no image"))
    }

    fn edit(&mut self, memory: Span, change: &dyn Fn(&mut [u8])) -> Result {
        let mut bytes = self.stream.read(memory)?;
        change(&mut bytes);
        self.stream.write(memory.address(), &bytes)
    }
}
