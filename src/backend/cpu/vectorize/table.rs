//! Accesses to a small [`Table`], without a gather or a scatter.

use super::Vectorizer;
use super::addresses::{Addresses, Bounds};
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
        let is_one_memory = match access.memory {
            Memory::Buffer { element, .. } => self.shapes.of(element).is_uniform(),
            memory => matches!(memory, Memory::Workgroup | Memory::Constants),
        };
        let is_plain_load = access.is_load() && !access.coherent;
        (is_irregular && is_one_memory && is_plain_load && b.isa.permutes()).then_some(())?;
        let may_be_large =
            b.isa.permutes_two_registers() && self.large_look_ups < costs::MOST_LARGE_LOOK_UPS;
        let registers =
            if may_be_large { costs::LARGE_TABLE_REGISTERS } else { costs::TABLE_REGISTERS };
        let table = Table::of(access, self.shapes, registers * b.isa.lanes())?;
        let length = table.length.next_power_of_two().max(b.isa.lanes());
        let start = self.sum(&table.start, b.u32(table.constant as u32), |term| term.value);
        if access.memory == Memory::Constants {
            (start.as_u64()? < self.frame.arenas.constants.len() as u64).then_some(())?;
        }
        let distances =
            self.sum(&table.distance, b.i32().vector(b.width).zero(), |it| b.expand(it));
        let indices = b.with_constant(Opcode::LShr, distances, access.ty.bytes().ilog2().into());
        let look_up = |pointer| {
            let elements = b.load(access.ty.as_int().vector(length), pointer, 1);
            b.low_bits_as(b.look_up(b.zext(elements, b.i32().vector(length)), indices), access.ty)
        };
        let found = match access.memory {
            Memory::Workgroup => {
                let bounds = Bounds::Workgroup(self.frame.arenas.workgroup);
                look_up(b.offset(self.frame.workgroup, bounds.extended(b, start)))
            }
            Memory::Constants => look_up(b.offset(self.frame.constants, start)),
            _ => {
                let addresses = Addresses { unit: access.ty.bytes(), ..self.locate(access) };
                // A buffer has no margins, so the whole table must lie in it.
                let (mask, bytes) = (self.storage.mask, length * access.ty.bytes());
                let fits = match &addresses.bounds {
                    Bounds::Known(range) | Bounds::Checked(range) => {
                        range.holds_offset(b, b.sext(start, b.i64()), 0..bytes.into())
                    }
                    _ => b.flag(false),
                };
                let holds = b.and(fits, b.covers(addresses.admitted(mask, addresses.unit), mask));
                let quick = || vec![look_up(addresses.pointer(start))];
                b.usually(holds, quick, || b.load_columns(&addresses, access.ty, 1, mask))[0]
            }
        };
        self.large_look_ups += u32::from(table.length > costs::TABLE_REGISTERS * b.isa.lanes());
        Some(found)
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
