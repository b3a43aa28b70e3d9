//! Stores to [`Addresses`], by the cheapest means that their pattern allows.
//!
//! The quick ways need every lane to be in range, and without mask registers to be active too. Where
//! that is not certain they are tested for, with a scatter to fall back on.

use super::addresses::{Addresses, Regular};
use super::clusters::Touches;
use super::simd::{Mask, Simd};
use crate::backend::cpu::costs;
use crate::ir::{IntPredicate, Opcode, Value};

impl<'c> Simd<'c> {
    pub fn store_columns(
        &self,
        addresses: &Addresses<'_, 'c>,
        columns: &[Value<'c>],
        mask: Mask<'c>,
    ) {
        let (size, count) = (columns[0].ty().scalar().bytes(), columns.len() as u32);
        let in_range = |regular: Regular<'c>| {
            let fits =
                addresses.is_checked().then(|| addresses.fits(&regular.pattern, count * size));
            Regular {
                holds: self.both(regular.holds, fits.flatten().unwrap_or(self.flag(true))),
                ..regular
            }
        };
        let clustered =
            |hunch| addresses.clustered(hunch, count * size, mask, Touches::ActiveLanes);
        let regular = addresses.regular().map(in_range);
        let Some(regular) = regular.or_else(|| addresses.hunch.as_ref().map(clustered)) else {
            self.store_irregular(addresses, None, columns, mask);
            return;
        };
        let is_contiguous = count == 1 && regular.pattern.has_stride(size);
        let scatters = || self.scatter(addresses, columns, mask);
        if is_contiguous && addresses.hunch.is_none() {
            let store = || self.store_contiguous(addresses, regular.firsts[0], columns[0], mask);
            self.usually(regular.holds, store, || {
                self.store_nearby(addresses, columns[0], mask, scatters)
            });
            return;
        }
        let has_runs = is_contiguous || addresses.is_quad;
        let covers =
            (!has_runs && size == 4).then(|| self.covers_to_store(&regular, count)).flatten();
        if !has_runs && covers.is_none() {
            let is_whole = addresses.is_exact().then_some(regular.holds);
            self.store_irregular(addresses, is_whole, columns, mask);
            return;
        }
        let (kept, tested) =
            if self.isa.has_mask_registers() { (mask, None) } else { (None, mask) };
        let quick = || {
            match &covers {
                Some(covers) => self.store_pieces(&regular, covers, columns, kept),
                None if addresses.is_quad => self.store_parts(&self.runs(&regular), columns, kept),
                None => self.store_clusters(&regular, columns[0], kept),
            }
            Vec::new()
        };
        let holds = tested.map_or(regular.holds, |_| self.both(regular.holds, self.all(tested)));
        let slow = || match columns {
            &[only] => self.store_nearby(addresses, only, mask, scatters),
            // A wrong hunch may not be rare.
            _ if addresses.hunch.as_ref().is_some_and(|hunch| !hunch.is_firm) => {
                self.store_irregular(addresses, None, columns, mask)
            }
            _ => scatters(),
        };
        self.usually(holds, quick, slow);
    }

    fn store_clusters(&self, regular: &Regular<'c>, vector: Value<'c>, mask: Mask<'c>) {
        for (lane, &first) in (0..).step_by(regular.cluster as usize).zip(&regular.firsts) {
            let own = |vector| self.slice(vector, lane, regular.cluster);
            self.store_masked(own(vector), first, mask.map(own));
        }
    }

    pub fn store_masked(&self, vector: Value<'c>, pointer: Value<'c>, mask: Mask<'c>) {
        match mask {
            Some(truths) => self.masked(
                "masked.store",
                vector.ty(),
                1,
                &[vector, pointer, self.condition(truths)],
            ),
            None => self.store(vector, pointer, 1),
        };
    }

    /// `in_range` says that all lanes are, if a pattern shows that.
    fn store_irregular(
        &self,
        addresses: &Addresses<'_, 'c>,
        in_range: Option<Value<'c>>,
        columns: &[Value<'c>],
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let (size, count) = (columns[0].ty().scalar().bytes(), columns.len() as u32);
        let scatters = || self.scatter(addresses, columns, mask);
        let scatters_quickly = count == 1 && self.isa.has_scatter();
        let store_each = |mask| match addresses.store_pointers(mask) {
            pointers if addresses.is_quad => {
                self.store_parts(&pointers, columns, None);
                Vec::new()
            }
            pointers => self.store_rows(&pointers, columns),
        };
        if let Some(lanes) = self.few_lanes().filter(|_| addresses.is_arena() && count == 1) {
            return self.store_lanes(addresses, &lanes, columns[0], mask);
        } else if scatters_quickly && (size >= 4 || addresses.is_arena()) {
            return scatters();
        } else if addresses.is_arena() && (mask.is_none() || addresses.is_quad) {
            return store_each(mask);
        } else if addresses.is_arena() {
            // As where a few lanes have something to append.
            let active = self.math("ctpop", &[self.lane_word(mask)]);
            let are_few = self.icmp(
                IntPredicate::ULE,
                active,
                active.ty().int((self.width / costs::SPARSE_LANES).into()),
            );
            let in_turn = || self.store_in_turn(addresses, columns, mask);
            return self.if_else(are_few, in_turn, || store_each(mask));
        }
        let is_whole = match in_range {
            Some(in_range) => self.both(in_range, self.all(mask)),
            None => self.all(addresses.admitted(mask, count * size)),
        };
        self.usually(is_whole, || store_each(None), scatters)
    }

    /// To an arena, for the only `lanes` that can be active.
    fn store_lanes(
        &self,
        addresses: &Addresses<'_, 'c>,
        lanes: &[u32],
        vector: Value<'c>,
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let (pointers, active) =
            (addresses.load_pointers(None), self.condition(self.mask_truths(mask)));
        for &lane in lanes {
            let pointer =
                self.select(self.lane(active, lane), pointers[lane as usize], addresses.base);
            self.store(self.lane(vector, lane), pointer, 1);
        }
        Vec::new()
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
        if mask.is_none() {
            return whole(vector);
        }
        let partial = || {
            match self.isa.masks_moves(ty.scalar().bytes()) {
                true => self.store_masked(vector, start, mask),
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
        let columns =
            &if addresses.is_quad { self.columns_of(columns) } else { columns.to_vec() }[..];
        let ty = columns[0].ty();
        if self.isa.has_scatter() && ty.scalar().bytes() >= 4 {
            for (column, &vector) in (0..).zip(columns) {
                let pointers = self.offset(addresses.base, addresses.moved(4 * column).offsets());
                let admitted = addresses.moved(4 * column).admitted(mask, ty.scalar().bytes());
                let active = self.condition(self.mask_truths(admitted));
                self.masked("masked.scatter", ty, 1, &[vector, pointers, active]);
            }
            return Vec::new();
        } else if addresses.is_arena() {
            return self.store_rows(&addresses.store_pointers(mask), columns);
        }
        self.store_in_turn(addresses, columns, mask)
    }

    /// A loop over the active lanes.
    fn store_in_turn(
        &self,
        addresses: &Addresses<'_, 'c>,
        columns: &[Value<'c>],
        mask: Mask<'c>,
    ) -> Vec<Value<'c>> {
        let size = columns[0].ty().scalar().bytes();
        let admitted = |column: u32| addresses.moved(4 * column).admitted(mask, size);
        let shelved = self.shelve(&[&[addresses.offsets()], columns].concat());
        let in_range: Vec<_> =
            (0..columns.len() as u32).map(|i| self.lane_word(admitted(i))).collect();
        self.for_each_active(mask, &[], |lane, _| {
            let offset = shelved[0].lane(self, lane);
            for (column, (&vector, &in_range)) in (0..).zip(shelved[1..].iter().zip(&in_range)) {
                let mut pointer =
                    addresses.pointer(self.with_constant(Opcode::Add, offset, 4 * column));
                if addresses.is_checked() {
                    pointer = self.select(
                        self.trunc(self.lshr(in_range, lane), self.bool()),
                        pointer,
                        self.sink(),
                    );
                }
                self.store(vector.lane(self, lane), pointer, 1);
            }
            Vec::new()
        })
    }
}
