//! Branches, barriers, and the scalar instructions that reach special or indexed registers.

use super::{Action, on_wave};
use crate::error::{Fault, Result};
use crate::syntax::{M0, Text, VCC};
use crate::wave::{Status, Wave};

const HW_MODE: u16 = 1;
const HW_SHADER_CYCLES: u16 = 29;
const MESSAGE_FREE_VGPRS: u16 = 3;
const MESSAGE_REAL_TIME: u16 = 0x83;

/// `None` if the instruction is not of this family.
pub fn decode(name: &str, text: &Text<'_>) -> Result<Option<Action>> {
    let immediate = text.immediate;
    let action = match name {
        "endpgm" => on_wave(|wave| wave.status = Status::Ended),
        "barrier" => on_wave(|wave| wave.status = Status::AtBarrier),
        "branch" => branch(immediate, |_| true),
        "cbranch_scc0" => branch(immediate, |wave| !wave.scc),
        "cbranch_scc1" => branch(immediate, |wave| wave.scc),
        "cbranch_vccz" => branch(immediate, |wave| wave.mask(VCC) == 0),
        "cbranch_vccnz" => branch(immediate, |wave| wave.mask(VCC) != 0),
        "cbranch_execz" => branch(immediate, |wave| wave.exec() == 0),
        "cbranch_execnz" => branch(immediate, |wave| wave.exec() != 0),
        "getpc_b64" => read_state(text, |wave| wave.pc),
        "setpc_b64" => {
            let target = text.operand(0)?;
            on_wave(move |wave| wave.pc = wave.read(&target, 0))
        }
        "swappc_b64" => {
            let (link, target) = (text.operand(0)?.scalar()?, text.operand(1)?);
            on_wave(move |wave| {
                let target = wave.read(&target, 0);
                wave.set_scalar(link, 2, wave.pc);
                wave.pc = target;
            })
        }
        "round_mode" => on_wave(move |wave| set_mode(wave, (0, 4), immediate.into())),
        "denorm_mode" => on_wave(move |wave| set_mode(wave, (4, 4), immediate.into())),
        "setreg_b32" | "setreg_imm32_b32" if immediate & 0x3f == HW_MODE => {
            let value = text.operand(0)?;
            on_wave(move |wave| set_mode(wave, field(immediate), wave.read(&value, 0)))
        }
        "getreg_b32" if immediate & 0x3f == HW_MODE => {
            read_state(text, move |wave| extract(wave.mode.0.into(), field(immediate)))
        }
        "getreg_b32" if immediate & 0x3f == HW_SHADER_CYCLES => {
            read_state(text, move |wave| extract(wave.clock, field(immediate)))
        }
        "sendmsg" if immediate == MESSAGE_FREE_VGPRS => on_wave(|_| {}),
        "sendmsg_rtn_b64" if immediate & 0xff == MESSAGE_REAL_TIME => {
            read_state(text, |wave| wave.clock)
        }
        "movrels_b32" | "movrels_b64" => indexed_move(text, [0, 1]),
        "movreld_b32" | "movreld_b64" => indexed_move(text, [1, 0]),
        _ => return Ok(None),
    };
    action.map(Some)
}

fn branch(dwords: u16, taken: fn(&Wave) -> bool) -> Result<Action> {
    on_wave(move |wave| {
        if taken(wave) {
            wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(dwords as i16));
        }
    })
}

fn read_state(text: &Text<'_>, value: impl Fn(&Wave) -> u64 + 'static) -> Result<Action> {
    let destination = text.operand(0)?;
    let register = destination.scalar()?;
    on_wave(move |wave| wave.set_scalar(register, destination.dwords, value(wave)))
}

/// The first bit and the width of the field that `hwreg` names.
fn field(immediate: u16) -> (u16, u16) {
    (immediate >> 6 & 31, (immediate >> 11) + 1)
}

fn extract(bits: u64, (first, width): (u16, u16)) -> u64 {
    bits >> first & ((1 << width) - 1)
}

fn set_mode(wave: &mut Wave, (first, width): (u16, u16), value: u64) {
    let mask = (((1_u64 << width) - 1) << first) as u32;
    wave.mode.0 = wave.mode.0 & !mask | (value << first) as u32 & mask;
}

/// Adds `M0` to the number of the destination or of the source, as `scales` says.
fn indexed_move(text: &Text<'_>, scales: [usize; 2]) -> Result<Action> {
    let [destination, source] = text.first()?;
    let (to, dwords) = (destination.scalar()?, destination.dwords);
    let from = if scales[1] == 1 { Some(source.scalar()?) } else { None };
    Ok(Box::new(move |machine| {
        let wave = &mut *machine.wave;
        let [to_step, from_step] = scales.map(|scale| scale * wave.sgprs[M0] as usize);
        let within =
            |register: usize| (register + dwords <= VCC).then_some(register).ok_or(Fault::Unknown);
        let value = match from {
            Some(from) => wave.scalar(within(from + from_step)?, dwords),
            None => wave.read(&source, 0),
        };
        wave.set_scalar(if to_step == 0 { to } else { within(to + to_step)? }, dwords, value);
        Ok(())
    }))
}
