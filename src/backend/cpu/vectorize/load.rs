//! Loads from [`Addresses`], by the cheapest means that their pattern allows.
//!
//! A load is one element for each lane, or a row of words for each lane, which in registers is that
//! many *columns*. The quick ways read for every lane, so where that may not be harmless they are
//! tested for, with a gather to fall back on.

use super::addresses::{Addresses, Bounds, Regular};
use super::clusters::Touches;
use super::pieces::Gaps;
use super::simd::{Mask, Simd};
use crate::backend::cpu::analysis::cover::Place;
use crate::backend::cpu::analysis::shape::Pattern;
use crate::ir::{IntPredicate, Opcode, Type, Value};

/// How a load with no pattern is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Code {
    Unrolled,
    /// Slower, but a fraction of the size.
    Looped,
}

impl<'c> Simd<'c> {
    pub fn load_columns(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        count: u32,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let bytes = count * ty.bytes();
        // A gather is short, and so the better code for what is rare. A wrong guess may not be rare.
        let slow = |is_rare, code| match is_rare {
            true => self.gather_columns(addresses, ty, count, mask),
            false => self.load_irregular(addresses, ty, count, mask, code),
        };
        let Some(regular) = addresses.regular() else {
            let Some(hunch) = &addresses.hunch else {
                let irregular = || slow(false, Code::Unrolled);
                return if count == 1 {
                    self.load_nearby(addresses, ty, mask, irregular)
                } else {
                    irregular()
                };
            };
            let regular = addresses.clustered(hunch, bytes, mask, Touches::AllLanes);
            let quick = || self.load_quickly(addresses, &regular, ty, count);
            return self.either(regular.holds, ty, quick, || slow(hunch.is_firm, Code::Unrolled));
        };
        let slow = || match count {
            1 => self.load_nearby(addresses, ty, mask, || slow(true, Code::Looped)),
            _ => slow(addresses.is_exact(), Code::Looped),
        };
        let may_read_all = match mask {
            _ if addresses.is_arena() || addresses.window.is_some() => self.flag(true),
            _ if addresses.is_checked() => {
                addresses.fits(&regular.pattern, bytes).unwrap_or(self.flag(false))
            }
            Some(truths) if self.loads_under_mask(&regular.pattern, ty.bytes(), count) => {
                let load =
                    || vec![self.load_masked(ty.vector(self.width), regular.firsts[0], truths)];
                return self.usually(regular.holds, load, slow);
            }
            Some(_) if !regular.pattern.is_uniform() => {
                addresses.fits(&regular.pattern, bytes).unwrap_or_else(|| self.all(mask))
            }
            _ => self.flag(true),
        };
        let quick = || self.load_quickly(addresses, &regular, ty, count);
        self.either(self.both(regular.holds, may_read_all), ty, quick, slow)
    }

    /// A quick and a slow load. Narrow integers meet as words, which most of them are made from and
    /// into, since LLVM would pack and unpack them between blocks.
    fn either(
        &self,
        condition: Value<'c>,
        ty: Type<'c>,
        quick: impl FnOnce() -> Vec<Value<'c>>,
        slow: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        if !ty.is_int() || ty.bytes() >= 4 || condition.is_constant() {
            return self.usually(condition, quick, slow);
        }
        let widened = |columns: Vec<_>| vec![self.zext(columns[0], self.i32().vector(self.width))];
        vec![
            self.low_bits_as(
                self.usually(condition, || widened(quick()), || widened(slow()))[0],
                ty,
            ),
        ]
    }

    /// Whether one masked load reads `count` columns of `size` bytes.
    pub fn loads_under_mask(&self, pattern: &Pattern, size: u32, count: u32) -> bool {
        count == 1 && pattern.has_stride(size) && self.isa.masks_moves(size)
    }

    /// Gives zeros where `truths` do not hold.
    pub fn load_masked(&self, ty: Type<'c>, pointer: Value<'c>, truths: Value<'c>) -> Value<'c> {
        self.masked("masked.load", ty, 0, &[pointer, self.condition(truths), ty.zero()])
    }

    /// Reads for every lane, active or not.
    fn load_quickly(
        &self,
        addresses: &Addresses<'_, 'c>,
        regular: &Regular<'c>,
        ty: Type<'c>,
        count: u32,
    ) -> Vec<Value<'c>> {
        if addresses.is_quad {
            return self.load_parts(&self.runs(regular));
        }
        let is_compact = count == 1 && regular.pattern.is_compact(regular.cluster, ty.bytes());
        if is_compact || (regular.pattern.is_uniform() && regular.firsts.len() == 1) {
            let column = |column: u32| {
                let load = |cluster| self.load_compact(regular, cluster, 4 * column, ty);
                self.concatenate((0..regular.firsts.len() as u32).map(load).collect())
            };
            return (0..count).map(column).collect();
        }
        let gaps = match addresses.bounds {
            Bounds::Trusted => Gaps::MayBeUnmapped,
            _ => Gaps::Harmless,
        };
        let Some(covers) = self.covers_of(regular, ty.bytes(), count, gaps) else {
            return self.load_each(&regular.pointers(self), ty, count);
        };
        self.load_pieces(regular, &covers, ty)
    }

    /// One cluster's elements, so many bytes `on` from their addresses.
    fn load_compact(
        &self,
        regular: &Regular<'c>,
        cluster: u32,
        on: u32,
        ty: Type<'c>,
    ) -> Value<'c> {
        let (pattern, size) = (&regular.pattern, i64::from(ty.bytes()));
        let (low, high) = pattern.bounds();
        let at =
            |start| regular.at(self, Place { cluster, offset: i64::from(on) + low + start * size });
        if pattern.is_uniform() {
            return self.splat(self.load(ty, at(0), 1), regular.cluster);
        }
        // The two loads may overlap, so that neither reads beyond the lanes' own bytes.
        let elements = (high - low) / size + 1;
        let length = (1i64 << elements.ilog2()).min(regular.cluster.into());
        let load = |start| self.load(ty.vector(length as u32), at(start), 1);
        let index = |lane| (pattern.at(lane) - low) / size;
        let pick = |lane| if index(lane) < length { index(lane) } else { index(lane) + 2 * length - elements } as u32;
        let front = load(0);
        let back = if elements == length { front.ty().poison() } else { load(elements - length) };
        self.shuffle(front, back, (0..regular.cluster).map(pick))
    }

    fn load_irregular(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        count: u32,
        mask: Mask<'c>,
        code: Code,
    ) -> Vec<Value<'c>> {
        if count == 3 && (addresses.is_arena() || addresses.is_checked()) {
            // The word after a `vec3` is nearly always there.
            return self.load_irregular(addresses, ty, 4, mask, code)[..3].to_vec();
        }
        let needed =
            if addresses.is_arena() { None } else { addresses.admitted(mask, count * ty.bytes()) };
        let gathers = || self.gather_columns(addresses, ty, count, mask);
        let load_all = |mask| match code {
            Code::Unrolled if addresses.is_quad => self.load_parts(&addresses.load_pointers(mask)),
            Code::Unrolled => self.load_each(&addresses.load_pointers(mask), ty, count),
            Code::Looped => self.load_through_copy(addresses, count, mask),
        };
        // Single loads beat a slow gather instruction, unless they need a mask as well.
        let prefers_gather =
            self.isa.gathers_quickly() || (self.isa.has_gather() && needed.is_some());
        let is_whole = addresses.unit >= 4 || !addresses.is_checked();
        if count == 1
            && ty.bytes() >= 4
            && is_whole
            && prefers_gather
            && (code == Code::Looped || self.few_lanes().is_none())
        {
            gathers()
        } else if addresses.is_checked() {
            self.usually(self.covers(needed, mask), || load_all(mask), gathers)
        } else {
            load_all(needed)
        }
    }

    /// Copies the rows side by side in a loop, and reads them from there.
    fn load_through_copy(
        &self,
        addresses: &Addresses<'_, 'c>,
        count: u32,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let (start, distances) = addresses.load_distances(mask);
        let (ty, row) = (distances.ty().scalar(), self.i32().vector(count));
        let [list, copy] = self.staging();
        self.store(distances, list, 1);
        self.do_while(&[self.u64(0)], |carried| {
            let own = |array, size: u32| {
                self.offset(array, self.with_constant(Opcode::Mul, carried[0], size.into()))
            };
            let distance = self.zext(self.load(ty, own(list, ty.bytes()), 1), self.i64());
            self.store(self.load(row, self.offset(start, distance), 1), own(copy, 4 * count), 1);
            let next = self.with_constant(Opcode::Add, carried[0], 1);
            (vec![next], self.icmp(IntPredicate::ULT, next, self.u64(self.width.into())))
        });
        let dense =
            Regular::whole(self, copy, Pattern::stride(self.width, 4 * count), self.flag(true));
        self.load_quickly(addresses, &dense, self.i32(), count)
    }

    fn load_each(&self, pointers: &[Value<'c>], ty: Type<'c>, count: u32) -> Vec<Value<'c>> {
        if count == 1 {
            let load = |(lane, &at)| match self.possible.get() >> lane & 1 {
                0 => ty.zero(),
                _ => self.load(ty, at, 1),
            };
            return vec![self.vector(&(0u32..).zip(pointers).map(load).collect::<Vec<_>>())];
        } else if matches!(count, 2 | 4) {
            return self.load_rows(pointers, count);
        }
        let front = count.next_power_of_two() / 2;
        let moved = self.moved(pointers, 4 * front);
        [self.load_rows(pointers, front), self.load_each(&moved, ty, count - front)].concat()
    }

    fn gather_columns(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        count: u32,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let of_units = |column: u32| {
            let placed = |byte: u32| {
                let unit = self.gather(
                    &addresses.moved(4 * column + byte),
                    self.int(8 * addresses.unit),
                    mask,
                );
                self.with_constant(
                    Opcode::Shl,
                    self.zext(unit, ty.vector(self.width)),
                    (8 * byte).into(),
                )
            };
            (addresses.unit..4)
                .step_by(addresses.unit as usize)
                .map(placed)
                .fold(placed(0), |a, b| self.or(a, b))
        };
        let column = |column: u32| match addresses.is_checked() && addresses.unit < ty.bytes() {
            true => of_units(column),
            false => self.gather(&addresses.moved(4 * column), ty, mask),
        };
        let columns: Vec<_> = (0..count).map(column).collect();
        if addresses.is_quad { self.parts_of(&columns) } else { columns }
    }

    fn gather(&self, addresses: &Addresses<'_, 'c>, ty: Type<'c>, mask: Mask<'c>) -> Value<'c> {
        let mask = if addresses.is_arena() { None } else { addresses.admitted(mask, ty.bytes()) };

        let (offsets, active) = (addresses.offsets(), self.condition(self.mask_truths(mask)));
        let gather = |ty: Type<'c>, base, offsets| {
            let ty = ty.vector(self.width);
            self.masked("masked.gather", ty, 0, &[self.offset(base, offsets), active, ty.zero()])
        };
        if ty.bytes() >= 4 {
            return gather(ty, addresses.base, offsets);
        }
        // x86 gathers only words. The aligned word around an element is on the same page.
        let excess =
            self.with_constant(Opcode::And, self.ptr_to_int(addresses.base, self.i64()), 3);
        let offsets =
            self.add(offsets, self.splat(self.trunc(excess, offsets.ty().scalar()), self.width));
        let base = self.offset(addresses.base, self.neg(excess));
        let words = gather(self.i32(), base, self.with_constant(Opcode::And, offsets, !3));
        let byte = self.with_constant(Opcode::And, self.trunc(offsets, words.ty()), 3);
        self.low_bits_as(self.lshr(words, self.with_constant(Opcode::Shl, byte, 3)), ty)
    }
}
