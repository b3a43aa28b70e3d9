//! Moving vectors between registers and [`Addresses`], by the cheapest means that their pattern allows.
//!
//! A transfer is one element for each lane, or a row of 2 or 4 words for each lane, which in
//! registers is that many *columns*. The quick ways need every lane to be active and in range, so
//! where that is not certain they are tested for, with a gather or scatter to fall back on.

use super::addresses::{Addresses, Regular};
use super::simd::{Mask, Simd};
use crate::ir::{Opcode, Space, Type, Value};

impl<'c> Simd<'c> {
    /// Calls a `masked.*` intrinsic, whose pointer is argument `pointer`.
    fn masked(
        &self,
        name: &str,
        ty: Type<'c>,
        pointer: usize,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        self.call_intrinsic(name, &[ty, arguments[pointer].ty()], arguments)
    }

    pub fn load_columns(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        count: u32,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let bytes = count * ty.bytes();
        let Some(regular) = addresses.regular() else {
            return self.load_irregular(addresses, ty, count, mask);
        };
        // A gather is short, and so the better code for what is rare. A wrong guess may not be rare.
        let slow = || match addresses.is_exact() || count == 1 {
            true => self.gather_columns(addresses, ty, count, mask),
            false => self.load_irregular(addresses, ty, count, mask),
        };
        let is_contiguous = count == 1 && regular.pattern.has_stride(ty.bytes());
        let may_read_all = match mask {
            _ if addresses.is_arena() || addresses.window.is_some() => self.flag(true),
            None if !addresses.is_checked() => self.flag(true),
            Some(truths)
                if is_contiguous && !addresses.is_checked() && self.isa.masks_moves(ty.bytes()) =>
            {
                let ty = ty.vector(self.width);
                let arguments = [regular.first, self.condition(truths), ty.zero()];
                let load = || vec![self.masked("masked.load", ty, 0, &arguments)];
                return self.usually(regular.holds, load, slow);
            }
            _ => addresses.fits(&regular.pattern, bytes).unwrap_or_else(|| self.all(mask)),
        };
        let quick = || self.load_regular(&regular, ty, count);
        self.usually(self.both(regular.holds, may_read_all), quick, slow)
    }

    /// Reads for every lane, active or not.
    fn load_regular(&self, regular: &Regular<'c>, ty: Type<'c>, count: u32) -> Vec<Value<'c>> {
        let pattern = &regular.pattern;
        if pattern.is_uniform() {
            let load = |i: i64| self.splat(self.load(ty, regular.at(self, 4 * i), 1), self.width);
            (0..count.into()).map(load).collect()
        } else if count == 1 && pattern.is_compact(self.width, ty.bytes()) {
            vec![self.load_compact(regular, ty)]
        } else if self.moves_densely(pattern, count) {
            self.load_dense(regular, count)
        } else {
            self.load_each(&regular.pointers(self), ty, count)
        }
    }

    fn load_irregular(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        count: u32,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let needed =
            if addresses.is_arena() { None } else { addresses.admitted(mask, count * ty.bytes()) };
        let gathers = || self.gather_columns(addresses, ty, count, mask);
        // Single loads beat a slow gather instruction, unless they need a mask as well.
        let prefers_gather =
            self.isa.gathers_quickly() || (self.isa.has_gather() && needed.is_some());
        if count == 1 && ty.bytes() >= 4 && prefers_gather {
            gathers()
        } else if addresses.is_checked() {
            let load_all = || self.load_each(&addresses.load_pointers(mask), ty, count);
            self.usually(self.covers(needed, mask), load_all, gathers)
        } else {
            self.load_each(&addresses.load_pointers(needed), ty, count)
        }
    }

    fn load_each(&self, pointers: &[Value<'c>], ty: Type<'c>, count: u32) -> Vec<Value<'c>> {
        match count {
            1 => vec![
                self.vector(&pointers.iter().map(|&at| self.load(ty, at, 1)).collect::<Vec<_>>()),
            ],
            _ => self.load_rows(pointers, count),
        }
    }

    fn gather_columns(
        &self,
        addresses: &Addresses<'_, 'c>,
        ty: Type<'c>,
        count: u32,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        (0..count).map(|column| self.gather(&addresses.moved(4 * column), ty, mask)).collect()
    }

    fn load_compact(&self, regular: &Regular<'c>, ty: Type<'c>) -> Value<'c> {
        let (pattern, size) = (&regular.pattern, i64::from(ty.bytes()));

        // The two loads may overlap, so that neither reads beyond the lanes' own bytes.
        let (low, high) = pattern.bounds();
        let elements = (high - low) / size + 1;
        let length = (1i64 << elements.ilog2()).min(self.width.into());
        let load =
            |start| self.load(ty.vector(length as u32), regular.at(self, low + start * size), 1);
        let index = |lane| (pattern.at(lane) - low) / size;
        let pick = |lane| if index(lane) < length { index(lane) } else { index(lane) + 2 * length - elements } as u32;
        let front = load(0);
        let back = if elements == length { front.ty().poison() } else { load(elements - length) };
        self.shuffle(front, back, (0..self.width).map(pick))
    }

    /// Prefetches the bytes that lie `distance` beyond addresses that lie side by side.
    pub fn prefetch(&self, addresses: &Addresses<'_, 'c>, bytes: u32, distance: i64) {
        const LINE: usize = 64;
        let is_dense = |regular: &Regular<'c>| regular.pattern.has_stride(bytes);
        let Some(regular) = addresses.regular().filter(is_dense) else { return };
        for line in (0..bytes * self.width).step_by(LINE) {
            let pointer = regular.at(self, distance + i64::from(line));
            let (read, keep_close, data) = (self.u32(0), self.u32(3), self.u32(1));
            self.call_intrinsic("prefetch", &[pointer.ty()], &[pointer, read, keep_close, data]);
        }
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
        let element = self.lshr(words, self.with_constant(Opcode::Shl, byte, 3));
        self.bitcast(self.trunc(element, ty.as_int().vector(self.width)), ty.vector(self.width))
    }

    pub fn store_columns(
        &self,
        addresses: &Addresses<'_, 'c>,
        columns: &[Value<'c>],
        mask: Mask<'c>,
    ) {
        let ty = columns[0].ty().scalar();
        let count = columns.len() as u32;
        let scatters = || self.scatter(addresses, columns, mask);
        let is_in_range = |regular: &Regular<'c>| {
            let fits = addresses
                .is_checked()
                .then(|| addresses.fits(&regular.pattern, count * ty.bytes()));
            self.both(regular.holds, fits.flatten().unwrap_or(self.flag(true)))
        };
        let scatters_quickly = count == 1 && self.isa.has_scatter();
        match addresses.regular() {
            Some(regular) if count == 1 && regular.pattern.has_stride(ty.bytes()) => {
                let store = || self.store_contiguous(addresses, regular.first, columns[0], mask);
                self.usually(is_in_range(&regular), store, scatters)
            }
            Some(regular) if self.moves_densely(&regular.pattern, count) => {
                let is_whole = self.both(is_in_range(&regular), self.all(mask));
                self.usually(is_whole, || self.store_dense(&regular, columns), scatters)
            }
            _ if addresses.is_arena() && !scatters_quickly => {
                self.store_rows(&addresses.store_pointers(mask), columns)
            }
            _ if scatters_quickly && (ty.bytes() >= 4 || addresses.is_arena()) => scatters(),
            regular => {
                let is_whole = match regular.filter(|_| addresses.is_exact()) {
                    Some(regular) => self.both(is_in_range(&regular), self.all(mask)),
                    None => self.all(addresses.admitted(mask, count * ty.bytes())),
                };
                self.usually(
                    is_whole,
                    || self.store_rows(&addresses.store_pointers(None), columns),
                    scatters,
                )
            }
        };
    }

    fn store_contiguous(
        &self,
        addresses: &Addresses<'_, 'c>,
        start: Value<'c>,
        vector: Value<'c>,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let ty = vector.ty();
        let whole = |vector| {
            self.store(vector, start, 1);
            Vec::new()
        };
        let Some(truths) = mask else { return whole(vector) };
        let partial = || {
            match self.isa.masks_moves(ty.scalar().bytes()) {
                true => {
                    _ = self.masked("masked.store", ty, 1, &[vector, start, self.condition(truths)])
                }
                false => _ = self.scatter(addresses, &[vector], mask),
            }
            Vec::new()
        };
        if self.isa.has_mask_registers() {
            partial()
        } else if addresses.is_arena() {
            // No other thread uses an arena. Were the load not volatile, LLVM would make a masked
            // store of this.
            whole(self.blend(mask, vector, self.load(ty, start, 1).set_volatile(true)))
        } else {
            // Without mask registers, a masked store is some forty micro-operations on AMD's cores.
            self.usually(self.all(mask), || whole(vector), partial)
        }
    }

    fn scatter(
        &self,
        addresses: &Addresses<'_, 'c>,
        columns: &[Value<'c>],
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let ty = columns[0].ty();
        let admitted =
            |column: u32| addresses.moved(4 * column).admitted(mask, ty.scalar().bytes());
        if self.isa.has_scatter() && ty.scalar().bytes() >= 4 {
            for (column, &vector) in (0..).zip(columns) {
                let pointers = self.offset(addresses.base, addresses.moved(4 * column).offsets());
                let active = self.condition(self.mask_truths(admitted(column)));
                self.masked("masked.scatter", ty, 1, &[vector, pointers, active]);
            }
            return Vec::new();
        } else if addresses.is_arena() {
            return self.store_rows(&addresses.store_pointers(mask), columns);
        }
        let offsets = addresses.offsets();
        let in_range: Vec<_> = (0..columns.len() as u32)
            .map(|i| self.zext(self.bits(admitted(i)), self.i32()))
            .collect();
        self.for_each_active(mask, &[], |lane, _| {
            let offset = self.extract_element(offsets, lane);
            for (column, (&vector, &in_range)) in (0..).zip(columns.iter().zip(&in_range)) {
                let mut pointer =
                    addresses.pointer(self.with_constant(Opcode::Add, offset, 4 * column));
                if addresses.is_checked() {
                    pointer = self.select(
                        self.trunc(self.lshr(in_range, lane), self.bool()),
                        pointer,
                        self.sink(),
                    );
                }
                self.store(self.extract_element(vector, lane), pointer, 1);
            }
            Vec::new()
        })
    }

    /// The lanes whose rows lie in register `register` of `count`, in order. x86 shuffles quickly
    /// only within 128 bits, so each group of four lanes is transposed in its own 128 bits.
    fn lanes_in_register(&self, register: u32, count: u32) -> impl Iterator<Item = usize> {
        (0..self.width)
            .filter(move |lane| lane % 4 / (4 / count) == register)
            .map(|lane| lane as usize)
    }

    fn load_rows(&self, pointers: &[Value<'c>], count: u32) -> Vec<Value<'c>> {
        let row = |lane: usize| self.load(self.f32().vector(count), pointers[lane], 1);
        let register =
            |register| self.concatenate(self.lanes_in_register(register, count).map(row).collect());
        let registers: Vec<_> = (0..count).map(register).collect();
        let columns = match registers[..] {
            [a, b] => {
                vec![self.within_128(a, b, [0, 2, 4, 6]), self.within_128(a, b, [1, 3, 5, 7])]
            }
            _ => self.transpose(&registers),
        };
        columns.into_iter().map(|column| self.to_bits(column)).collect()
    }

    fn store_rows(&self, pointers: &[Value<'c>], columns: &[Value<'c>]) -> Vec<Value<'c>> {
        let count = columns.len() as u32;
        let floats =
            || columns.iter().map(|&column| self.bitcast(column, self.f32().vector(self.width)));
        let registers = match columns {
            [_] => columns.to_vec(),
            [_, _] => self.interleave(&floats().collect::<Vec<_>>()).to_vec(),
            _ => self.transpose(&floats().collect::<Vec<_>>()),
        };
        for (index, register) in (0..).zip(registers) {
            for (row, lane) in (0..).zip(self.lanes_in_register(index, count)) {
                let row = if count == 1 {
                    self.lane(register, row)
                } else {
                    self.swizzle(register, row * count..(row + 1) * count)
                };
                self.store(row, pointers[lane], 1);
            }
        }
        Vec::new()
    }

    pub fn concatenate(&self, mut parts: Vec<Value<'c>>) -> Value<'c> {
        while parts.len() > 1 {
            parts = parts
                .chunks(2)
                .map(|pair| self.shuffle(pair[0], pair[1], 0..2 * pair[0].ty().lanes()))
                .collect();
        }
        parts[0]
    }

    /// In each 128 bits, picks from the four words of `a` followed by the four of `b`.
    fn within_128(&self, a: Value<'c>, b: Value<'c>, picks: [u32; 4]) -> Value<'c> {
        let pick = |lane: u32| {
            lane / 4 * 4 + picks[lane as usize % 4] % 4 + picks[lane as usize % 4] / 4 * self.width
        };
        self.shuffle(a, b, (0..self.width).map(pick))
    }

    fn interleave(&self, pair: &[Value<'c>]) -> [Value<'c>; 2] {
        [[0, 4, 1, 5], [2, 6, 3, 7]].map(|picks| self.within_128(pair[0], pair[1], picks))
    }

    fn transpose(&self, four: &[Value<'c>]) -> Vec<Value<'c>> {
        let (front, back) = (self.interleave(&four[..2]), self.interleave(&four[2..]));
        let halves =
            |(a, b)| [[0, 1, 4, 5], [2, 3, 6, 7]].map(|picks| self.within_128(a, b, picks));
        front.into_iter().zip(back).flat_map(halves).collect()
    }

    /// The pointer that 64-bit offsets count from.
    pub fn address_zero(&self) -> Value<'c> {
        self.pointer(Space::FLAT).zero()
    }
}
