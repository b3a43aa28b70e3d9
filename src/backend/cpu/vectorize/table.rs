//! Accesses to a small [`Table`], without a gather or a scatter.

use super::Vectorizer;
use super::addresses::Bounds;
use super::simd::Spread;
use crate::backend::cpu::analysis::access::{Access, Memory, Operation};
use crate::backend::cpu::analysis::table::{Table, Terms};
use crate::backend::cpu::costs;
use crate::ir::{Opcode, Value};

impl<'c> Vectorizer<'_, 'c> {
    /// A load as a permutation of registers.
    pub(super) fn load_from_table(&mut self, access: &Access<'c>) -> Option<Value<'c>> {
        let b = self.simd;
        let is_irregular = self.shapes.of_address(access).pattern().is_none();
        (is_irregular && access.is_load() && !access.coherent && b.isa.permutes()).then_some(())?;
        let may_be_large =
            b.isa.permutes_two_registers() && self.large_look_ups < costs::MOST_LARGE_LOOK_UPS;
        let registers =
            if may_be_large { costs::LARGE_TABLE_REGISTERS } else { costs::TABLE_REGISTERS };
        let table = Table::of(access, self.shapes, registers * b.isa.lanes())?;
        self.large_look_ups += u32::from(table.length > costs::TABLE_REGISTERS * b.isa.lanes());
        let start = match access.memory {
            Memory::Workgroup => {
                let start = self.sum(&table.start, b.u32(table.constant as u32), |term| term.value);
                let bounds = Bounds::Workgroup(self.frame.arenas.workgroup);
                b.offset(self.frame.workgroup, bounds.extended(b, start))
            }
            Memory::Private => return None,
            _ => {
                let offset = u64::try_from(table.constant).ok()?;
                let is_inside = offset < self.frame.arenas.constants.len() as u64;
                (is_inside && table.start.is_empty()).then_some(())?;
                b.offset(self.frame.constants, b.u64(offset))
            }
        };
        let words = b.i32().vector(b.width);
        let distances = self.sum(&table.distance, words.zero(), |term| b.expand(term));
        let indices = b.with_constant(Opcode::LShr, distances, access.ty.bytes().ilog2().into());
        let length = table.length.next_power_of_two().max(b.isa.lanes());
        let elements = b.load(access.ty.as_int().vector(length), start, 1);
        let found = b.look_up(b.zext(elements, b.i32().vector(length)), indices);
        Some(b.low_bits_as(found, access.ty))
    }

    /// An access to a short private array, as one to each of its elements for the lanes that mean it.
    /// Gives the result of a load.
    pub(super) fn visit_private_rows(&mut self, access: &Access<'c>) -> Option<Option<Value<'c>>> {
        (access.memory == Memory::Private && !self.shapes.of(access.term).is_flat())
            .then_some(())?;
        let (b, most) = (self.simd, costs::VISITED_PRIVATE_WORDS);
        let arena = i64::from(self.frame.arenas.private.bytes);
        let offsets =
            match Table::of(access, self.shapes, most).filter(|table| table.start.is_empty()) {
                Some(table) => table.constant..table.constant + 4 * i64::from(table.length),
                None => 4..(arena <= 4 * (i64::from(most) + 1)).then_some(arena)?,
            };
        let (terms, mut loaded) =
            (b.expand(&self.operand(access.term)), access.ty.vector(b.width).zero());
        for displacement in offsets.step_by(4) {
            let row = self.locate(&Access { term: b.u32(0), displacement, ..*access });
            let means = Some(
                b.keep(b.equal(terms, terms.ty().int((displacement - access.displacement) as u64))),
            );
            match access.operation {
                Operation::Store(source) => {
                    let column = b.expand(&self.operand(source));
                    b.store_columns(&row, &[column], b.narrow(self.storage.mask, means));
                }
                _ => loaded = b.blend(means, self.load(&row, access.ty, false).value, loaded),
            }
        }
        Some(access.is_load().then_some(loaded))
    }

    fn sum(
        &mut self,
        terms: &Terms<'c>,
        constant: Value<'c>,
        form: impl Fn(&Spread<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let b = self.simd;
        terms.iter().fold(constant, |sum, &(source, factor)| {
            b.add(b.with_constant(Opcode::Mul, form(&self.operand(source)), factor as u64), sum)
        })
    }
}
