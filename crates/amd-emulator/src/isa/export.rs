//! Exports, and the message that asks for room for them. A wave only keeps them, and the fixed
//! hardware judges them when it has ended.

use super::{Action, Machine};
use crate::Generation;
use crate::error::{Fault, Result};
use crate::ports::{Export, Target};
use crate::program::Stage;
use crate::syntax::{M0, Text};
use crate::wave::{GARBAGE, MAX_LANES};

pub const MESSAGE_REQUEST: u16 = 9;

/// More than a wave has targets.
const MAX_EXPORTS: usize = 64;

fn target(text: &Text<'_>, stage: Stage, generation: Generation) -> Result<Target> {
    let is_gfx10 = generation == Generation::Rdna2;
    Ok(match (stage, usize::from(text.immediate >> 4 & 63)) {
        (Stage::Fragment, number @ 0..8) => Target::Colour(number),
        (Stage::Fragment, 8) => Target::Depth,
        (Stage::Fragment, 9) if is_gfx10 => Target::Null,
        (Stage::Fragment, number @ 21..23) if !is_gfx10 => Target::Sources(number - 21),
        (Stage::Vertex, number @ 12..17) => Target::Position(number - 12),
        (Stage::Vertex, 20) => Target::Primitive,
        (Stage::Vertex, number @ 32..) if is_gfx10 => Target::Parameter(number - 32),
        _ => return Err(Fault::Unknown),
    })
}

pub fn decode(text: &Text<'_>, stage: Stage, generation: Generation) -> Result<Action> {
    let (target, done, compressed) =
        (target(text, stage, generation)?, text.has("done"), text.has("compr"));
    let tells_coverage = text.has("vm") || generation > Generation::Rdna2;
    let sources = text.operands.last_chunk::<4>().ok_or(Fault::Unknown)?;
    let mut sources = sources.map(|source| source.vector().ok());
    if compressed {
        // The disassembler names each register twice.
        sources = [sources[0].or(sources[1]), sources[2].or(sources[3]), None, None];
    }
    let is_empty = sources == [None; 4];
    Ok(Box::new(move |Machine { wave, .. }| {
        if wave.exports.len() == MAX_EXPORTS {
            return Err(Fault::Late("more exports than there are targets"));
        }
        let lanes = wave.exec();
        let channels = sources.map(|it| it.map_or([GARBAGE; MAX_LANES], |at| wave.vgprs[at]));
        wave.exports.push(Export {
            target,
            lanes,
            channels,
            is_empty,
            compressed,
            tells_coverage,
            done,
        });
        Ok(())
    }))
}

pub fn request() -> Result<Action> {
    Ok(Box::new(|Machine { wave, .. }| {
        if !wave.exports.is_empty() || !wave.export_requests.is_empty() {
            return Err(Fault::Late("an export or another request"));
        }
        wave.export_requests.push(wave.sgprs[M0]);
        Ok(())
    }))
}
