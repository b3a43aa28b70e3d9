//! Reductions: within an invocation, then among lanes, and last among subgroups through memory.

use super::spread_of;
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Call, Opcode, Pattern, Spread, TILE_LANES, Tiled, Value, WHOLE_SUBGROUP};
use crate::reader::function::Callback;
use crate::reader::{Instruction, Translator, Ty};
use spirv::CooperativeMatrixReduce as Mode;
use std::collections::BTreeMap;

/// How far apart the lanes lie that hold a tile's column, and its row.
const PARTNERS: [&[u32]; 2] = [&[4, 8, 16], &[1, 2]];

/// What is known of each row or column that remains, by its distance from the invocation's first.
type Partial<'a> = BTreeMap<u32, Value<'a>>;

#[derive(Clone, Copy)]
struct Reduction<'a> {
    function: Callback<'a>,
    from: Spread,
    to: Spread,
    /// 0 if each row has a result, and 1 if each column has.
    kept: Option<usize>,
}

impl Reduction<'_> {
    fn key(&self, offset: [u32; 2]) -> u32 {
        self.kept.map_or(0, |axis| offset[axis])
    }
}

impl<'a> Translator<'a> {
    pub(super) fn reduce_matrix(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let (b, matrix, to) = (self.b, self.tiled(inst.word(0)?)?, spread_of(ty)?);
        let from = matrix.spread;
        let function =
            self.callback(inst.word(2)?, 2 * (from.count() + to.count()), ty.part(0)?)?;
        let is_alike = from.subgroups == to.subgroups && !from.is_transposed && !to.is_transposed;
        ensure!(is_alike, "the result has another scope or use");
        let kept = match Mode::from_bits(inst.word(1)?) {
            Some(Mode::ROW) => Some(0),
            Some(Mode::COLUMN) => Some(1),
            Some(mode) if mode == Mode::ROW | Mode::COLUMN => None,
            Some(Mode::_2X2) => return self.reduce_squares(function, matrix, to),
            _ => return Err(invalid!("the reduction has no known mode")),
        };
        let keeps_size = kept.is_none_or(|axis| from.size()[axis] == to.size()[axis]);
        ensure!(keeps_size, "the result has another size");
        let reduction = Reduction { function, from, to, kept };
        let mut partial = self.reduce_in_subgroup(&reduction, matrix.value)?;
        let is_complete = match kept {
            Some(axis) => from.grid().0[1 - axis] == 1 && from.grid() == to.grid(),
            None => false,
        };
        if !is_complete && from.subgroups > 1 {
            partial = self.reduce_in_workgroup(&reduction, &partial)?;
        }
        let components = to.offsets().into_iter().map(|offset| partial[&reduction.key(offset)]);
        Ok(b.vector(&components.collect::<Vec<_>>()))
    }

    fn combine(&self, function: Callback<'a>, values: &[Value<'a>]) -> Result<Value<'a>> {
        values[1..].iter().try_fold(values[0], |sum, &it| function.call(self.b, &[sum, it]))
    }

    fn reduce_squares(
        &self,
        function: Callback<'a>,
        matrix: Tiled<'a>,
        to: Spread,
    ) -> Result<Value<'a>> {
        ensure!(
            to.size().map(|it| 2 * it) == matrix.spread.size(),
            "the result is not half the size"
        );
        let components = matrix.deal(self.b, Spread { pattern: Pattern::Squares, ..matrix.spread });
        let components = self.b.lanes(components);
        let results = components.chunks(4).map(|square| self.combine(function, square));
        Ok(self.b.vector(&results.collect::<Result<Vec<_>>>()?))
    }

    fn reduce_in_subgroup(
        &self,
        reduction: &Reduction<'a>,
        value: Value<'a>,
    ) -> Result<Partial<'a>> {
        let (b, &Reduction { function, from, kept, .. }) = (self.b, reduction);
        let mut own = BTreeMap::<u32, Vec<_>>::new();
        for (offset, component) in from.offsets().into_iter().zip(b.lanes(value)) {
            own.entry(reduction.key(offset)).or_default().push(component);
        }
        let distances = (0..2).filter(|&axis| Some(axis) != kept).flat_map(|axis| PARTNERS[axis]);
        let with_partner = |sum: Value<'a>, &distance| {
            let other = b.llpc(Call::ShuffleXor, sum.ty(), &[sum, b.u32(distance)]);
            function.call(b, &[sum, other.set_metadata(WHOLE_SUBGROUP, b.metadata_node(&[]))])
        };
        let reduce = |(key, values): (u32, Vec<_>)| {
            Ok((key, distances.clone().try_fold(self.combine(function, &values)?, with_partner)?))
        };
        own.into_iter().map(reduce).collect()
    }

    fn reduce_in_workgroup(
        &mut self,
        reduction: &Reduction<'a>,
        partial: &Partial<'a>,
    ) -> Result<Partial<'a>> {
        let (b, &Reduction { function, from, to, kept }) = (self.b, reduction);
        let (ty, [across, along]) = (partial[&0].ty(), from.grid().0);
        let subgroup = b.with_constant(Opcode::UDiv, from.holder(b), TILE_LANES.into());
        let (lines, parts, part) = match kept {
            Some(0) => (from.lines, along, b.udiv(subgroup, b.u32(across))),
            Some(_) => (from.length, across, b.urem(subgroup, b.u32(across))),
            None => (1, from.subgroups, subgroup),
        };
        let memory = self.workgroup_memory(lines * parts * ty.bytes(), 16, false)?;
        let first_of = |spread: Spread| kept.map_or(b.u32(0), |axis| spread.origin(b)[axis]);
        let slot = |line, key: u32, part| {
            let index = b.add(b.mul(b.add(line, b.u32(key)), b.u32(parts)), part);
            b.offset(memory, b.mul(index, b.u32(ty.bytes())))
        };
        let first = first_of(from);
        for (&key, &value) in partial {
            b.store(value, slot(first, key, part), ty.bytes());
        }
        self.workgroup_barrier();
        let (first, mut complete) = (first_of(to), Partial::new());
        for key in to.offsets().into_iter().map(|offset| reduction.key(offset)) {
            if let std::collections::btree_map::Entry::Vacant(entry) = complete.entry(key) {
                let load = |part| b.load(ty, slot(first, key, b.u32(part)), ty.bytes());
                entry.insert(self.combine(function, &(0..parts).map(load).collect::<Vec<_>>())?);
            }
        }
        self.workgroup_barrier();
        Ok(complete)
    }
}
