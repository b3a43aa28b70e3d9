//! Copies, fills and timestamps as launches of one kernel, so that they are links like any other.

use crate::device::linear::{Pattern, Size, Window};
use crate::error::{Error, Result};
use crate::memory::{DeviceAddress, Span};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// `transfer.comp`.
pub const SPIRV: &[u8] = include_bytes!("transfer.spv");

const INVOCATIONS: u64 = 256;

/// Enough workgroups in a row to use all of the memory's bandwidth.
const MOST_WORKGROUPS: u64 = 4096;

/// The most that an invocation moves at a time.
const WIDEST_UNIT: u64 = 16;

/// From this length on, an odd end is worth a launch of its own.
const LONG_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
enum Kind {
    Copy,
    Fill,
    Clock,
}

/// The kernel's push constants.
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Constants {
    /// Comes first, so that it can be moved like the address in a slot.
    source: u64,
    destination: u64,
    source_pitch: [u64; 2],
    destination_pitch: [u64; 2],
    pattern: Pattern,
    row_bytes: u64,
    unit: u32,
    kind: u32,
}

/// One launch.
#[derive(Debug, Clone, Copy)]
pub struct Transfer {
    pub constants: Constants,
    pub groups: [u32; 3],
}

impl Transfer {
    fn new(kind: Kind, constants: Constants, [rows, slices]: [u32; 2]) -> Self {
        let Constants { source, destination, row_bytes, .. } = constants;
        let pitches = constants.source_pitch.into_iter().chain(constants.destination_pitch);
        let low_bits = pitches.fold(source | destination | row_bytes, |all, pitch| all | pitch);
        let unit =
            [WIDEST_UNIT, 4].into_iter().find(|&unit| low_bits.is_multiple_of(unit)).unwrap_or(1);
        let columns = (row_bytes / unit).div_ceil(INVOCATIONS).min(MOST_WORKGROUPS) as u32;
        let constants = Constants { unit: unit as u32, kind: kind as u32, ..constants };
        Self { constants, groups: [columns, rows, slices] }
    }

    /// Copies to all of `into`.
    pub fn copy(from: DeviceAddress, into: Span) -> impl Iterator<Item = Self> {
        body_and_end(into).map(move |(offset, part)| {
            let constants = Constants { source: from.offset(offset).0, ..row(part) };
            Self::new(Kind::Copy, constants, [1, 1])
        })
    }

    pub fn fill(into: Span, pattern: Pattern) -> impl Iterator<Item = Self> {
        body_and_end(into)
            .map(move |(_, part)| Self::new(Kind::Fill, Constants { pattern, ..row(part) }, [1, 1]))
    }

    pub fn copy_box(into: Window, from: Window, [width, height, depth]: Size) -> Result<Self> {
        let row_bytes = into.pitches[0] * u64::from(width);
        let last = [0, height.saturating_sub(1), depth.saturating_sub(1)];
        if [into, from].iter().any(|window| window.row(last, width).bytes() < row_bytes) {
            return Err(Error::usage("a copy reaches past the end of its image or buffer"));
        }
        let pitch = |Window { pitches: [_, row, slice], .. }| [row, slice];
        let constants = Constants {
            source: from.memory.address().0,
            source_pitch: pitch(from),
            destination_pitch: pitch(into),
            row_bytes,
            ..row(into.memory)
        };
        Ok(Self::new(Kind::Copy, constants, [height, depth]))
    }

    /// From the first byte that it writes to the last.
    pub fn written(&self) -> Range<u64> {
        let Constants { destination, destination_pitch: [row, slice], row_bytes, .. } =
            self.constants;
        let [_, rows, slices] = self.groups.map(|count| u64::from(count.saturating_sub(1)));
        destination..destination + slices * slice + rows * row + row_bytes
    }

    /// Writes the time, in ticks of the GPU's clock.
    pub fn clock(into: Span) -> Self {
        Self::new(Kind::Clock, row(into), [1, 1])
    }
}

fn row(into: Span) -> Constants {
    Constants { destination: into.address().0, row_bytes: into.bytes(), ..Constants::default() }
}

/// Each part with its offset. The second may be empty.
fn body_and_end(span: Span) -> impl Iterator<Item = (u64, Span)> {
    let end = if span.bytes() >= LONG_BYTES { span.bytes() % WIDEST_UNIT } else { 0 };
    let body = span.bytes() - end;
    [(0, span.part(0, body)), (body, span.part(body, end))].into_iter()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_module_is_what_the_source_gives() {
        crate::pipeline::assert_is_compiled_from(super::SPIRV, include_str!("transfer.comp"));
    }
}
