//! Subgroup operations. The subgroup is the wave.
//!
//! Reductions and scans turn every lane on, give those that were off the identity, and move data
//! with DPP, which is free on an arithmetic instruction but stays within a row of 16 lanes.

use super::calls::{Lowering, constant, malformed};
use super::costs;
use super::shield::{copy_of_move, held};
use crate::Result;
use crate::backend::common::dwords::{join_dwords, map_dwords, split_dwords};
use crate::ir::{Call, Opcode, ReduceOp, Value};

/// DPP controls: where in its row a lane reads.
mod dpp {
    pub const SAME_LANE: u32 = 0b11_10_01_00;
    pub const SWAP_NEIGHBOURS: u32 = 0b10_11_00_01;
    pub const SWAP_PAIRS: u32 = 0b01_00_11_10;
    /// Plus the distance.
    pub const ROW_SHIFT_UP: u32 = 0x110;
    pub const ROW_MIRROR: u32 = 0x140;
    pub const HALF_ROW_MIRROR: u32 = 0x141;
    /// Plus the mask. From gfx10 on.
    pub const ROW_XOR: u32 = 0x160;
    /// These three cross rows, and only gfx9 has them.
    pub const WAVE_SHIFT_UP: u32 = 0x138;
    pub const END_OF_PREVIOUS_ROW: u32 = 0x142;
    pub const END_OF_LOWER_HALF: u32 = 0x143;

    pub const ALL_ROWS: u32 = 0b1111;
    pub const ODD_ROWS: u32 = 0b1010;
    pub const UPPER_ROWS: u32 = 0b1100;
}

/// The lanes that a shuffle reads, where they need no trip through the LDS unit.
#[derive(Clone, Copy)]
pub enum Source {
    /// One for the whole wave.
    Uniform,
    /// That of this index in each quad.
    InQuad(u32),
}

impl Source {
    /// Needs `lane` before its calls are lowered.
    pub fn of(lane: Value<'_>, is_uniform: bool) -> Option<Self> {
        let in_quad = || {
            let (first, index) = match lane.is(Opcode::Or) {
                true => (lane.operand(0), lane.operand(1).as_u64().filter(|&index| index < 4)?),
                false => (lane, 0),
            };
            let starts_quad = first.is(Opcode::And)
                && Call::of(first.operand(0)) == Some(Call::Lane)
                && first.operand(1).as_i64() == Some(!3);
            starts_quad.then_some(Self::InQuad(index as u32))
        };
        is_uniform.then_some(Self::Uniform).or_else(in_quad)
    }
}

impl<'c> Lowering<'_, 'c> {
    /// A bit for each lane of the wave.
    pub fn ballot(&self, condition: Value<'c>) -> Value<'c> {
        self.b.call_intrinsic("amdgcn.ballot", &[self.b.int(self.plan.wave_size)], &[condition])
    }

    pub fn broadcast(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.move_dwords("amdgcn.readlane", value, &[lane])
    }

    pub fn broadcast_first(&self, value: Value<'c>) -> Value<'c> {
        self.move_dwords("amdgcn.readfirstlane", value, &[])
    }

    /// The first argument of `call`, as `lane` has it.
    pub fn shuffle(&self, call: Value<'c>, lane: Value<'c>) -> Value<'c> {
        let (b, value) = (self.b, call.operand(0));
        if let Some(lane) = lane.as_u64() {
            return self.broadcast(value, b.u32(lane as u32 % self.plan.wave_size));
        }
        match self.sources.get(&call) {
            Some(Source::Uniform) => return self.broadcast(value, lane),
            Some(&Source::InQuad(index)) => {
                return copy_of_move(b, self.in_quad(value, |_| index));
            }
            None => {}
        }
        if self.plan.gpu.permutes_across_halves() || self.plan.wave_size == 32 {
            return self.move_dwords("amdgcn.wave.shuffle", value, &[lane]);
        }
        // Nothing on gfx10 permutes across the halves of a wave, so each source is read in turn.
        let serve_one_source = |state: &[Value<'c>]| {
            let (waiting, result) = (state[0], state[1]);
            let reader = b.trunc(b.math("cttz", &[waiting, b.flag(true)]), b.i32());
            let source = self.broadcast(lane, reader);
            let is_served = b.equal(lane, source);
            let waiting = b.and(waiting, b.not(self.ballot(is_served)));
            let result = b.select(is_served, self.broadcast(value, source), result);
            (vec![waiting, result], b.is_nonzero(waiting))
        };
        let start = [self.ballot(b.flag(true)), value];
        b.with_control_flow(call, || b.do_while(&start, serve_one_source)[1])
    }

    pub fn shuffle_xor(&self, call: Value<'c>) -> Value<'c> {
        let (value, mask) = (call.operand(0), call.operand(1));
        match mask.as_u64() {
            Some(mask @ ..32) => copy_of_move(self.b, self.exchange(value, mask as u32)),
            _ => self.shuffle(call, self.b.xor(self.lane(), mask)),
        }
    }

    /// The value of the lane whose number differs by `mask`, which is under 32.
    fn exchange(&self, value: Value<'c>, mask: u32) -> Value<'c> {
        let b = self.b;
        match mask {
            ..16 if self.plan.gpu.has_row_exchanges() => self.permute(value, dpp::ROW_XOR + mask),
            16 if self.plan.gpu.has_row_exchanges() => {
                self.read_other_row(value, [0x7654_3210, 0xfedc_ba98])
            }
            _ => map_dwords(b, value, |dword| {
                let pattern = b.u32(mask << 10 | 0x1f);
                b.call_intrinsic("amdgcn.ds.swizzle", &[], &[dword, pattern])
            }),
        }
    }

    /// A reduction or a scan.
    pub fn combine_lanes(&mut self, kind: Call, call: Value<'c>) -> Result<Value<'c>> {
        let op = ReduceOp::from_code(constant(call, 1)?.into()).ok_or_else(|| malformed("scan"))?;
        let (value, wave_size) = (call.operand(0), self.plan.wave_size);
        // A register that a scan shares with other code may be overwritten in idle lanes.
        let identity = map_dwords(self.b, op.identity(value.ty()), |dword| held(self.b, dword));
        let all = self.move_dwords_over("amdgcn.set.inactive", [value, identity], &[]);
        self.scans += 1;
        let finish = |result| {
            let result = self.move_dwords("amdgcn.strict.wwm", result, &[]);
            // The next scan's identity is assembly too, so it waits for this one.
            if self.scans > costs::OVERLAPPING_SCANS {
                for dword in split_dwords(self.b, result) {
                    self.b.inline_assembly("", "v", self.b.void(), &[dword]);
                }
            }
            result
        };
        Ok(match kind {
            Call::ScanInclusive => finish(self.scan(op, all, identity)),
            Call::ScanExclusive => finish(self.shift_up(self.scan(op, all, identity), identity)),
            _ => match constant(call, 2)? {
                cluster if (1..wave_size).contains(&cluster) => {
                    finish(self.reduce(op, all, cluster))
                }
                _ if wave_size == 32 => self.broadcast_first(finish(self.reduce(op, all, 32))),
                _ => {
                    let halves = self.reduce(op, all, 32);
                    let half = |lane| finish(self.broadcast(halves, self.b.u32(lane)));
                    op.combine(self.b, half(0), half(32))
                }
            },
        })
    }

    /// Gives each lane the result of its cluster of up to 32.
    fn reduce(&self, op: ReduceOp, value: Value<'c>, cluster: u32) -> Value<'c> {
        let within_row =
            [dpp::SWAP_NEIGHBOURS, dpp::SWAP_PAIRS, dpp::HALF_ROW_MIRROR, dpp::ROW_MIRROR];
        (0..cluster.ilog2() as usize).fold(value, |value, step| {
            let other = match within_row.get(step) {
                Some(&control) => self.permute(value, control),
                None => self.exchange(value, 16),
            };
            op.combine(self.b, other, value)
        })
    }

    fn scan(&self, op: ReduceOp, value: Value<'c>, held_identity: Value<'c>) -> Value<'c> {
        // Where the move becomes part of the arithmetic, a constant identity needs no register.
        let is_fused = value.ty() == self.b.i32() && op != ReduceOp::Mul;
        let identity = if is_fused { op.identity(value.ty()) } else { held_identity };
        let add = |value, source, control, rows| {
            op.combine(self.b, self.permute_rows(source, identity, control, rows), value)
        };
        let in_rows = [1, 2, 4, 8].into_iter().fold(value, |value, distance| {
            add(value, value, dpp::ROW_SHIFT_UP + distance, dpp::ALL_ROWS)
        });
        if self.plan.gpu.has_dpp_across_rows() {
            let in_halves = add(in_rows, in_rows, dpp::END_OF_PREVIOUS_ROW, dpp::ODD_ROWS);
            return add(in_halves, in_halves, dpp::END_OF_LOWER_HALF, dpp::UPPER_ROWS);
        }
        let row_ends = self.read_other_row(in_rows, [u32::MAX; 2]);
        let in_halves = add(in_rows, row_ends, dpp::SAME_LANE, dpp::ODD_ROWS);
        if self.plan.wave_size == 32 {
            return in_halves;
        }
        let lower_half = self.broadcast(in_halves, self.b.u32(31));
        add(in_halves, lower_half, dpp::SAME_LANE, dpp::UPPER_ROWS)
    }

    /// Gives each lane the value of the one below, and lane 0 `first`.
    fn shift_up(&self, value: Value<'c>, first: Value<'c>) -> Value<'c> {
        let b = self.b;
        if self.plan.gpu.has_dpp_across_rows() {
            return self.permute_rows(value, first, dpp::WAVE_SHIFT_UP, dpp::ALL_ROWS);
        }
        let in_rows = self.permute_rows(value, first, dpp::ROW_SHIFT_UP + 1, dpp::ALL_ROWS);
        (16..self.plan.wave_size).step_by(16).fold(in_rows, |shifted, row_start| {
            let below = self.broadcast(value, b.u32(row_start - 1));
            self.zip_dwords([below, shifted], |[new, old]| {
                b.math("amdgcn.writelane", &[new, b.u32(row_start), old])
            })
        })
    }

    /// Gives each lane of a quad the value of the one that `source` names for it.
    pub fn in_quad(&self, value: Value<'c>, source: impl Fn(u32) -> u32) -> Value<'c> {
        self.permute(value, (0..4).map(|lane| source(lane) << (2 * lane)).sum())
    }

    /// A DPP move in which every lane has a source.
    fn permute(&self, value: Value<'c>, control: u32) -> Value<'c> {
        let b = self.b;
        let rest = [b.u32(control), b.u32(dpp::ALL_ROWS), b.u32(0xf), b.flag(true)];
        let pair = [value.ty().zero(), value];
        match value.ty().bits() {
            // As a dword, its other half would have to be cleared.
            16 => b.math("amdgcn.update.dpp", &[&pair[..], &rest].concat()),
            _ => self.move_dwords_over("amdgcn.update.dpp", pair, &rest),
        }
    }

    /// A DPP move. Lanes with no source, or outside `rows`, get `otherwise`.
    fn permute_rows(
        &self,
        value: Value<'c>,
        otherwise: Value<'c>,
        control: u32,
        rows: u32,
    ) -> Value<'c> {
        let b = self.b;
        let rest = [b.u32(control), b.u32(rows), b.u32(0xf), b.flag(false)];
        self.move_dwords_over("amdgcn.update.dpp", [otherwise, value], &rest)
    }

    /// Reads the other row of a pair. `lanes` has four bits for each lane that reads.
    fn read_other_row(&self, value: Value<'c>, lanes: [u32; 2]) -> Value<'c> {
        let b = self.b;
        let rest = [b.u32(lanes[0]), b.u32(lanes[1]), b.flag(true), b.flag(false)];
        self.move_dwords_over("amdgcn.permlanex16", [value, value], &rest)
    }

    /// Calls an intrinsic on each dword of `value`, with `rest` after it.
    fn move_dwords(&self, name: &str, value: Value<'c>, rest: &[Value<'c>]) -> Value<'c> {
        map_dwords(self.b, value, |dword| self.b.math(name, &[&[dword], rest].concat()))
    }

    /// The same for an intrinsic that takes two values.
    fn move_dwords_over(&self, name: &str, pair: [Value<'c>; 2], rest: &[Value<'c>]) -> Value<'c> {
        self.zip_dwords(pair, |dwords| self.b.math(name, &[&dwords, rest].concat()))
    }

    fn zip_dwords(
        &self,
        [first, second]: [Value<'c>; 2],
        action: impl Fn([Value<'c>; 2]) -> Value<'c>,
    ) -> Value<'c> {
        let pairs = split_dwords(self.b, first).into_iter().zip(split_dwords(self.b, second));
        let dwords: Vec<_> = pairs.map(|pair| action(pair.into())).collect();
        join_dwords(self.b, &dwords, first.ty())
    }
}
