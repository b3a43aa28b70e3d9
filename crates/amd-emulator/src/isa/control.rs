//! Branches, barriers, and the scalar instructions that reach special or indexed registers.

use super::{Action, Machine, on_wave};
use crate::error::{Fault, Result};
use crate::syntax::{M0, Place, Text, VCC};
use crate::wave::{Status, Wave};

const HW_MODE: u16 = 1;
const HW_FLAT_SCRATCH: [u16; 2] = [20, 21];
/// Only gfx12 has the high half.
const HW_SHADER_CYCLES: [u16; 2] = [29, 30];
/// The workgroup's own among the barriers of gfx12.
const WORKGROUP_BARRIER: Place = Place::Integer(-1);
const MESSAGE_FREE_VGPRS: u16 = 3;
const MESSAGE_REAL_TIME: u16 = 0x83;

/// `None` if the instruction is not of this family.
pub fn decode(name: &str, text: &Text<'_>) -> Result<Option<Action>> {
    let immediate = text.immediate;
    let half_of = |pair: [u16; 2]| pair.iter().position(|&half| half == immediate & 0x3f);
    let action = match name {
        "endpgm" => on_wave(|wave| wave.status = Status::Ended),
        "barrier" => {
            on_wave(|wave| (wave.arrivals, wave.status) = (wave.arrivals + 1, Status::AtBarrier))
        }
        "barrier_signal" if text.operand(0)?.place == WORKGROUP_BARRIER => {
            on_wave(|wave| (wave.arrivals, wave.is_arrival_open) = (wave.arrivals + 1, true))
        }
        "barrier_wait" if immediate == u16::MAX => Ok(Box::new(wait_at_barrier) as Action),
        "memtime" => read_state(text, |wave| wave.clock),
        "memrealtime" => read_time(text),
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
        "getreg_b32" if half_of(HW_SHADER_CYCLES).is_some() => {
            let shift = 32 * half_of(HW_SHADER_CYCLES).unwrap_or(0);
            read_state(text, move |wave| extract(wave.clock >> shift, field(immediate)))
        }
        "setreg_b32" if half_of(HW_FLAT_SCRATCH).is_some() && field(immediate) == (0, 32) => {
            let (half, value) = (half_of(HW_FLAT_SCRATCH).unwrap_or(0), text.operand(0)?);
            // An address has 48 bits.
            let mask = [u32::MAX, 0xffff][half];
            on_wave(move |wave| wave.flat_scratch[half] = wave.read(&value, 0) as u32 & mask)
        }
        "sendmsg" if immediate == MESSAGE_FREE_VGPRS => on_wave(|_| {}),
        "sendmsg_rtn_b64" if immediate & 0xff == MESSAGE_REAL_TIME => read_time(text),
        "movrels_b32" | "movrels_b64" => indexed_move(text, [0, 1]),
        "movreld_b32" | "movreld_b64" => indexed_move(text, [1, 0]),
        _ => return Ok(None),
    };
    action.map(Some)
}

fn wait_at_barrier(Machine { wave, .. }: &mut Machine<'_>) -> Result<()> {
    wave.status = Status::AtBarrier;
    let has_signalled = std::mem::take(&mut wave.is_arrival_open);
    has_signalled.then_some(()).ok_or(Fault::Unprepared("signalled the barrier"))
}

fn branch(dwords: u16, taken: fn(&Wave) -> bool) -> Result<Action> {
    on_wave(move |wave| {
        if taken(wave) {
            wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(dwords as i16));
        }
    })
}

fn read_state(text: &Text<'_>, value: impl Fn(&Wave) -> u64 + Send + 'static) -> Result<Action> {
    let destination = text.operand(0)?;
    let register = destination.scalar()?;
    on_wave(move |wave| wave.set_scalar(register, destination.dwords, value(wave)))
}

fn read_time(text: &Text<'_>) -> Result<Action> {
    let register = text.operand(0)?.scalar()?;
    Ok(Box::new(move |Machine { wave, memory, .. }| {
        wave.set_scalar(register, 2, memory.time);
        Ok(())
    }))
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
