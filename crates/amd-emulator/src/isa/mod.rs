//! The instruction set. Decoding turns an instruction's text into a closure that executes it.
//!
//! Mnemonics are regular: `v_mad_u64_u32` is the function `mad` with a result and a source type.
//! So [`functions`] gives each function once, for all widths, and the scalar, vector, packed and
//! atomic forms differ only in where their operands are. All are known by their [`spelling`] in gfx11.

mod control;
mod cross_lane;
mod export;
mod functions;
mod image;
mod interpolation;
mod matrix;
mod memory;
mod operation;
mod sample;
mod scalar;
mod spelling;
mod texel_data;
mod transfer;
mod vector;

use crate::Generation;
use crate::Memory;
use crate::error::{Fault, Result};
use crate::program::{Allocation, Stage};
use crate::syntax::{Place, Text};
use crate::wave::Wave;

/// All that an instruction can touch.
pub struct Machine<'m> {
    pub wave: &'m mut Wave,
    pub memory: &'m mut Memory,
    pub lds: &'m mut [u8],
}

pub type Action = Box<dyn Fn(&mut Machine<'_>) -> Result<()> + Send>;

/// Waits, hints and cache control. Memory is coherent here and every instruction completes at
/// once, so they do nothing. These are the starts of their mnemonics.
const IDLE: &str = "s_wait s_delay_alu s_clause s_nop s_sleep s_setprio s_set_inst_prefetch \
    s_inst_prefetch s_prefetch s_dcache_inv s_gl1_inv buffer_gl global_inv global_wb v_nop";

/// Decodes `line` for the waves of `stage`. `immediate` is the low end of its encoding.
pub fn decode(line: &str, immediate: u16, stage: Stage, allocation: &Allocation) -> Result<Action> {
    if IDLE.split(' ').any(|idle| line.starts_with(idle)) {
        return on_wave(|_| {});
    }
    let (generation, vgprs) = (allocation.gpu.generation(), allocation.vgprs);
    let lines: Vec<_> = line.split("::").map(|part| spelling::as_gfx11(generation, part)).collect();
    let parts = lines.iter().map(|part| Text::parse(part, immediate));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    for operand in parts.iter().flat_map(|text| &text.operands) {
        if let Place::Vector(first) = operand.place
            && first + operand.dwords > vgprs
        {
            return Err(Fault::Register(first + operand.dwords - 1));
        }
    }
    let text = &parts[0];
    if let Some(action) = of_stage(text, stage, generation) {
        return action;
    }
    let (unit, name) = text.name.split_once('_').ok_or(Fault::Unknown)?;
    let special = match unit {
        "s" => control::decode(name, text)?,
        _ => cross_lane::decode(text)?,
    };
    match (special, unit) {
        (Some(action), _) => Ok(action),
        (_, "s") if name.contains("load_") => memory::scalar_load(name, text),
        (_, "s") => scalar::decode(name, text),
        (_, "v") if name.starts_with("s_") => scalar::decode(&name[2..], text),
        (_, "v") if name.starts_with("wmma_") => matrix::decode(name, text, generation),
        (_, "v") => vector::decode(&parts, generation),
        (_, "ds") => memory::lds(name, text),
        (_, "buffer" | "tbuffer") => memory::buffer(name, text),
        (_, "global" | "scratch") => memory::flat(unit, name, text),
        (_, "image") => image::decode(name, text),
        _ => Err(Fault::Unknown),
    }
}

/// `None` if the instruction is not one that only this stage has.
fn of_stage(text: &Text<'_>, stage: Stage, generation: Generation) -> Option<Result<Action>> {
    Some(match (stage, text.name) {
        (Stage::Vertex | Stage::Fragment, "exp") => export::decode(text, stage, generation),
        (Stage::Vertex, "s_sendmsg") if text.immediate == export::MESSAGE_REQUEST => {
            export::request()
        }
        (Stage::Fragment, "lds_param_load") => interpolation::load(text),
        (Stage::Fragment, name) => interpolation::decode(name.strip_prefix("v_interp_")?, text),
        _ => return None,
    })
}

/// An action that touches only registers, and cannot fail.
fn on_wave(action: impl Fn(&mut Wave) + Send + 'static) -> Result<Action> {
    Ok(Box::new(move |machine| {
        action(machine.wave);
        Ok(())
    }))
}
