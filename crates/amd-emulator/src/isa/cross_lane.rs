//! Instructions and modifiers that move values between lanes, or between indexed registers.

use super::{Action, on_wave};
use crate::Generation;
use crate::error::{Fault, Result};
use crate::syntax::{M0, Text};
use crate::wave::{MAX_LANES, Wave, join, lanes};

const ROW: usize = 16;

/// What a lane reads from its neighbours.
pub enum Fetch {
    Lane(usize),
    Zero,
    /// Nothing, and its destination keeps its value.
    Skip,
}

/// How a lane treats a source lane that is inactive or absent.
#[derive(Clone, Copy)]
struct Bounds {
    fetch_inactive: bool,
    zero: bool,
}

impl Bounds {
    /// LDS permutes read zero from inactive lanes.
    const ZERO: Self = Self { fetch_inactive: false, zero: true };
    const ANY: Self = Self { fetch_inactive: true, zero: true };

    fn fetch(self, source: Option<usize>, exec: u64) -> Fetch {
        match source {
            Some(lane) if self.fetch_inactive || exec >> lane & 1 == 1 => Fetch::Lane(lane),
            _ if self.zero => Fetch::Zero,
            _ => Fetch::Skip,
        }
    }
}

/// The DPP modifiers, which take the first source from another lane of the row.
pub struct Swizzle {
    sources: [Option<usize>; ROW],
    rows: i64,
    banks: i64,
    bounds: Bounds,
}

impl Swizzle {
    pub fn parse(text: &Text<'_>) -> Option<Self> {
        type Pattern = fn(usize, usize) -> Option<usize>;
        const PATTERNS: [(&str, Pattern); 7] = [
            ("row_shl", |lane, by| Some(lane + by).filter(|&source| source < ROW)),
            ("row_shr", |lane, by| lane.checked_sub(by)),
            ("row_ror", |lane, by| Some((lane + ROW - by) % ROW)),
            ("row_share", |_, source| Some(source)),
            ("row_xmask", |lane, mask| Some(lane ^ mask)),
            ("row_mirror", |lane, _| Some(lane ^ 15)),
            ("row_half_mirror", |lane, _| Some(lane ^ 7)),
        ];
        let listed = [text.list("quad_perm"), text.list("dpp8")].concat();
        let sources = if listed.is_empty() {
            let (key, pattern) = PATTERNS.iter().find(|(key, _)| text.has(key))?;
            std::array::from_fn(|lane| pattern(lane, text.number(key).unwrap_or(0) as usize))
        } else {
            std::array::from_fn(|lane| {
                Some(lane - lane % listed.len() + listed[lane % listed.len()])
            })
        };
        let mask = |key| text.number(key).unwrap_or(0xf);
        let zero = text.has("bound_ctrl") || text.has("dpp8");
        let bounds = Bounds { fetch_inactive: text.has("fi"), zero };
        Some(Self { sources, rows: mask("row_mask"), banks: mask("bank_mask"), bounds })
    }

    pub fn fetch(&self, lane: usize, exec: u64) -> Fetch {
        let (row, column) = (lane / ROW, lane % ROW);
        if self.rows >> row & self.banks >> (column / 4) & 1 == 0 {
            return Fetch::Skip;
        }
        self.bounds.fetch(self.sources[column].map(|source| row * ROW + source), exec)
    }
}

/// `None` if the instruction is not of this family.
pub fn decode(text: &Text<'_>) -> Result<Option<Action>> {
    let pattern = usize::from(text.immediate);
    let action = match text.name {
        "v_readfirstlane_b32" => read_lane(text, |wave| lanes(wave.exec()).next().unwrap_or(0)),
        "v_readlane_b32" => {
            let lane = text.operand(2)?;
            read_lane(text, move |wave| wave.read(&lane, 0) as usize % wave.size)
        }
        "v_writelane_b32" => {
            let [destination, value, lane] = text.first()?;
            let register = destination.vector()?;
            on_wave(move |wave| {
                let (lane, value) =
                    (wave.read(&lane, 0) as usize % wave.size, wave.read(&value, 0));
                wave.vgprs[register][lane] = value as u32;
            })
        }
        "v_permlane16_b32" => permute_rows(text, 0),
        "v_permlanex16_b32" => permute_rows(text, ROW),
        "v_permlane64_b32" => gather(text, 1, Bounds::ANY, |wave, lane| lane ^ (wave.size - 32)),
        "ds_swizzle_b32" if pattern < 0xe000 => {
            gather(text, 1, Bounds::ZERO, move |_, lane| swizzle(pattern, lane))
        }
        "ds_bpermute_b32" => {
            let (address, offset) = (text.operand(1)?, text.number("offset").unwrap_or(0) as usize);
            gather(text, 2, Bounds::ZERO, move |wave, lane| {
                // Before gfx12 it never crosses the halves of a wave64.
                let reach = if wave.generation == Generation::Rdna4 { wave.size } else { 32 };
                lane - lane % reach + (wave.read(&address, lane) as usize + offset) / 4 % reach
            })
        }
        "v_movrels_b32" => indexed_move(text, [0, 1]),
        "v_movreld_b32" => indexed_move(text, [1, 0]),
        _ => return Ok(None),
    };
    action.map(Some)
}

fn read_lane(text: &Text<'_>, lane: impl Fn(&Wave) -> usize + Send + 'static) -> Result<Action> {
    let [destination, source] = text.first()?;
    let register = destination.scalar()?;
    on_wave(move |wave| wave.set_scalar(register, 1, wave.read(&source, lane(wave))))
}

/// Gives each active lane the value that operand `source` has in the lane that `pick` names.
fn gather(
    text: &Text<'_>,
    source: usize,
    bounds: Bounds,
    pick: impl Fn(&Wave, usize) -> usize + Send + 'static,
) -> Result<Action> {
    let (to, from) = (text.operand(0)?.vector()?, text.operand(source)?.vector()?);
    on_wave(move |wave| {
        let mut values: [u32; MAX_LANES] = wave.vgprs[to];
        for lane in lanes(wave.exec()) {
            match bounds.fetch(Some(pick(wave, lane)), wave.exec()) {
                Fetch::Lane(other) => values[lane] = wave.vgprs[from][other],
                Fetch::Zero => values[lane] = 0,
                Fetch::Skip => {}
            }
        }
        wave.vgprs[to] = values;
    })
}

/// Picks by a nibble for each column, in the lane's own row or, with `cross`, the other of a pair.
fn permute_rows(text: &Text<'_>, cross: usize) -> Result<Action> {
    let [_, _, low, high] = text.first()?;
    let bounds = Bounds { fetch_inactive: text.flag("op_sel", 0), zero: text.flag("op_sel", 1) };
    gather(text, 1, bounds, move |wave, lane| {
        let selectors = join(wave.read(&low, 0) as u32, wave.read(&high, 0) as u32);
        ((lane - lane % ROW) ^ cross) + (selectors >> (4 * (lane % ROW))) as usize % ROW
    })
}

/// The source lane of `ds_swizzle_b32`, in its rotate, quad and bit mask modes.
fn swizzle(pattern: usize, lane: usize) -> usize {
    let [low, middle, high] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    let source = match pattern {
        0xc000.. => {
            let rotated = if high & 1 == 1 { lane + 32 - middle } else { lane + middle };
            lane & low | rotated & !low
        }
        0x8000.. => lane & !3 | pattern >> (2 * (lane % 4)) & 3,
        _ => (lane & low | middle) ^ high,
    };
    lane & 32 | source & 31
}

/// Adds `M0` to the number of the destination or of the source, as `scales` says.
fn indexed_move(text: &Text<'_>, scales: [usize; 2]) -> Result<Action> {
    let [destination, source] = text.first()?;
    let to = destination.vector()?;
    Ok(Box::new(move |machine| {
        let wave = &mut *machine.wave;
        let [to_step, from_step] = scales.map(|scale| scale * wave.sgprs[M0] as usize);
        for lane in lanes(wave.exec()) {
            // A speculated read may be out of range, for which the hardware reads `v0`.
            let value = match from_step {
                0 => wave.read(&source, lane) as u32,
                _ => wave.vgprs.get(source.vector()? + from_step).unwrap_or(&wave.vgprs[0])[lane],
            };
            wave.vgprs.get_mut(to + to_step).ok_or(Fault::Register(to + to_step))?[lane] = value;
        }
        Ok(())
    }))
}
