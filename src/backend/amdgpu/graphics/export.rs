//! Exports, by which a wave hands up to four dwords of each lane to the fixed hardware.

use crate::ir::{Builder, Function, Opcode, StageCall, Value};

/// Where an export goes. Colours, positions and parameters count up from theirs.
pub mod target {
    pub const COLOR: u32 = 0;
    pub const DEPTH: u32 = 8;
    /// Before gfx11.
    pub const NONE: u32 = 9;
    pub const POSITION: u32 = 12;
    pub const PRIMITIVE: u32 = 20;
    /// From gfx11 on.
    pub const DUAL_SOURCE: u32 = 21;
    /// Before gfx11.
    pub const PARAMETER: u32 = 32;
}

/// Four components, any of which may be left out.
pub type Channels<'c> = [Option<Value<'c>>; 4];

pub struct Export<'c> {
    pub target: u32,
    pub channels: Channels<'c>,
    /// Whether the first two channels hold four numbers of 16 bits. Only gfx10 has to be told.
    pub compressed: bool,
}

impl<'c> Export<'c> {
    pub fn new(target: u32, channels: Channels<'c>) -> Self {
        Self { target, channels, compressed: false }
    }

    pub fn build(&self, b: &Builder<'c>, is_last: bool) {
        // That bit passes on which pixels are alive.
        let flags = [is_last, is_last && self.target < target::POSITION].map(|flag| b.flag(flag));
        let (name, ty, count, mask) = match (self.compressed, mask_of(&self.channels)) {
            (true, mask) => {
                ("amdgcn.exp.compr", b.f16().vector(2), 2, [0, 3, 12, 15][mask as usize])
            }
            (false, mask) => ("amdgcn.exp", b.f32(), 4, mask),
        };
        let mut arguments = vec![b.u32(self.target), b.u32(mask)];
        let channels = self.channels[..count].iter();
        arguments.extend(channels.map(|value| value.map_or(ty.poison(), |it| b.bitcast(it, ty))));
        arguments.extend(flags);
        b.call_intrinsic(name, &[ty], &arguments);
    }
}

/// Builds all exports of one kind.
pub fn build_all<'c>(b: &Builder<'c>, exports: &[Export<'c>]) {
    for (index, export) in exports.iter().enumerate() {
        export.build(b, index + 1 == exports.len());
    }
}

/// A bit for each channel that is there.
pub fn mask_of(channels: &Channels<'_>) -> u32 {
    channels.iter().rfold(0, |mask, channel| mask << 1 | u32::from(channel.is_some()))
}

/// The `ret` that follows the outputs. A shader that never ends has none.
pub fn end_of(function: Function<'_>) -> Option<Value<'_>> {
    let mut ends = function.blocks().into_iter().filter_map(|block| block.terminator());
    ends.find(|end| end.is(Opcode::Ret))
}

/// Erases the calls that write outputs, and gives what they wrote.
pub fn take_outputs(function: Function<'_>) -> Vec<StageCall<'_>> {
    let mut outputs = Vec::new();
    for (call, instruction) in StageCall::all_in(function) {
        if matches!(call, StageCall::Output { .. } | StageCall::BuiltInOutput { .. }) {
            outputs.push(call);
            instruction.erase();
        }
    }
    outputs
}

/// What was written to each element of a built-in, in order.
pub fn elements<'c>(outputs: &[StageCall<'c>], wanted: spirv::BuiltIn) -> Vec<(u32, Value<'c>)> {
    let mut written = Vec::from_iter(outputs.iter().filter_map(|output| match *output {
        StageCall::BuiltInOutput { built_in, index, value } if built_in == wanted => {
            Some((index, value))
        }
        _ => None,
    }));
    written.sort_by_key(|&(index, _)| index);
    written
}

/// What was written to a scalar built-in, or to the first element.
pub fn written<'c>(outputs: &[StageCall<'c>], built_in: spirv::BuiltIn) -> Option<Value<'c>> {
    elements(outputs, built_in).first().filter(|(index, _)| *index == 0).map(|&(_, value)| value)
}
