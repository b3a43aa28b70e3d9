//! Building composites, and taking them apart.

use super::operand::Fields;
use super::{Data, Id, Instruction, Kind, Operand, Translator, Ty};
use crate::Result;
use crate::error::ensure;
use crate::ir::Value;
use spirv::Op;

impl<'a> Translator<'a> {
    pub(super) fn composite_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        Ok(Some(match inst.op {
            Op::CompositeConstruct => self.construct(ty, inst.operands)?,
            Op::CompositeConstructReplicateEXT => self.replicate(ty, inst.word(0)?)?,
            Op::CompositeExtract => {
                let whole = self.operand(inst.word(0)?)?;
                inst.rest(1)
                    .iter()
                    .try_fold(whole, |from, &index| self.part(from, index))?
                    .expect(ty)?
                    .data
            }
            Op::CompositeInsert => {
                let whole = self.operand(inst.word(1)?)?.expect(ty)?;
                self.insert(whole, inst.rest(2), self.operand(inst.word(0)?)?)?.data
            }
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR | Op::ArithmeticFenceEXT => {
                self.operand(inst.word(0)?)?.expect(ty)?.data
            }
            Op::Undef => Operand::null(ty).data,
            Op::VectorShuffle => self.vector_shuffle(inst, ty)?.into(),
            Op::VectorExtractDynamic => self.extract_dynamic(inst)?.into(),
            Op::VectorInsertDynamic => self.insert_dynamic(inst)?.into(),
            _ => return Ok(None),
        }))
    }

    pub(super) fn construct(&mut self, ty: Ty<'a>, parts: &[Id]) -> Result<Data<'a>> {
        if let (Kind::Cooperative(..), &[component]) = (ty.kind, parts) {
            return Ok(self.fill_matrix(ty, component)?.into());
        } else if let Kind::Vector(component, count) = ty.kind {
            ensure!(parts.len() <= count as usize, "a vector has too many constituents");
            let mut lanes = Fields::new();
            for &part in parts {
                let value = self.value(part)?;
                ensure!(Some(value.ty().scalar()) == component.llvm, "%{part} has the wrong type");
                lanes.extend(self.b.lanes(value));
            }
            ensure!(lanes.len() == count as usize, "a vector has the wrong number of components");
            return Ok(self.b.vector(&lanes).into());
        }
        ensure!(ty.is_aggregate(), "the result type is not a composite");
        ensure!(parts.len() == ty.part_count() as usize, "the number of constituents is wrong");
        let part = |index: usize| self.operand(parts[index])?.expect(ty.part(index as u32)?);
        Ok(Data::Parts(self.arena.alloc_slice_try_fill_with(parts.len(), part)?))
    }

    pub(super) fn replicate(&mut self, ty: Ty<'a>, part: Id) -> Result<Data<'a>> {
        self.charge(ty.part_count().into())?;
        let count = if matches!(ty.kind, Kind::Cooperative(..)) { 1 } else { ty.part_count() };
        self.construct(ty, &vec![part; count as usize])
    }

    /// One member, element, column or component.
    pub(super) fn part(&mut self, whole: Operand<'a>, index: u32) -> Result<Operand<'a>> {
        let ty = whole.ty.part(index)?;
        match whole.data {
            Data::Value(vector) => Operand::new(ty, self.b.lane(vector, index).into()),
            Data::Parts(parts) => Ok(parts[index as usize]),
            Data::Stored(pointer) => {
                self.charge(if ty.is_large() { 1 } else { ty.weight })?;
                self.read(&self.step(pointer, self.b.u32(index))?)
            }
            _ => Ok(Operand::null(ty)),
        }
    }

    fn insert(
        &mut self,
        whole: Operand<'a>,
        path: &[u32],
        new: Operand<'a>,
    ) -> Result<Operand<'a>> {
        let Some((&index, rest)) = path.split_first() else { return new.expect(whole.ty) };
        if let Data::Stored(source) = whole.data {
            return self.insert_in_memory(Operand { ty: source.pointee, ..whole }, path, new);
        }
        let data = if let Data::Value(vector) = whole.data {
            ensure!(rest.is_empty(), "a scalar has no parts");
            let lane = new.expect(whole.ty.part(index)?)?.value()?;
            match vector.ty().is_vector() {
                true => self.b.insert_element(vector, lane, self.b.u32(index)).into(),
                false => lane.into(),
            }
        } else {
            let old = self.part(whole, index)?;
            let changed = self.insert(old, rest, new)?;
            let (arena, count) = (self.arena, whole.ty.part_count());
            // Copying parts is far cheaper than building an instruction for each.
            self.charge(u64::from(count) / 4)?;
            let part = |at: usize| {
                if at == index as usize { Ok(changed) } else { self.part(whole, at as u32) }
            };
            Data::Parts(arena.alloc_slice_try_fill_with(count as usize, part)?)
        };
        Ok(Operand { data, ..whole })
    }

    fn insert_in_memory(
        &mut self,
        whole: Operand<'a>,
        path: &[u32],
        new: Operand<'a>,
    ) -> Result<Operand<'a>> {
        let copy = self.copy_in_memory(whole)?;
        let target =
            path.iter().try_fold(copy, |pointer, &index| self.step(&pointer, self.b.u32(index)))?;
        self.store(&target, new)?;
        self.read(&copy)
    }

    pub(super) fn vector(&self, id: Id) -> Result<Value<'a>> {
        let operand = self.operand(id)?;
        ensure!(matches!(operand.ty.kind, Kind::Vector(..)), "%{id} is not a vector");
        operand.value()
    }

    fn vector_shuffle(&self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let (b, left, right) = (self.b, self.vector(inst.word(0)?)?, self.vector(inst.word(1)?)?);
        ensure!(left.ty().scalar() == right.ty().scalar(), "the vectors' component types differ");
        let (split, picks) = (left.ty().lanes(), inst.rest(2));
        ensure!(
            picks.len() == ty.part_count() as usize,
            "the result has {} components",
            picks.len()
        );
        ensure!(!picks.is_empty(), "the result is not a vector");
        let picks = picks.iter().map(|&pick| if pick == u32::MAX { 0 } else { pick });
        ensure!(
            picks.clone().all(|pick| pick < split + right.ty().lanes()),
            "a component is out of range"
        );
        if left.ty() == right.ty() && split > 1 && picks.len() > 1 {
            return Ok(b.shuffle(left, right, picks));
        }
        let lane =
            |pick| if pick < split { b.lane(left, pick) } else { b.lane(right, pick - split) };
        Ok(b.vector(&picks.map(lane).collect::<Fields<_>>()))
    }

    /// Selects stand in for a variable index, which LLVM would take through memory or make poison
    /// of.
    fn extract_dynamic(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (b, vector, index) = (self.b, self.vector(inst.word(0)?)?, self.int32(inst.word(1)?)?);
        Ok(b.pick_lane(index, vector.ty().lanes(), |lane| b.lane(vector, lane)))
    }

    fn insert_dynamic(&self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (b, vector, index) = (self.b, self.vector(inst.word(0)?)?, self.int32(inst.word(2)?)?);
        let new = self.typed(inst.word(1)?, vector.ty().scalar())?;
        let choose = |lane| b.select(b.equal(index, b.u32(lane)), new, b.lane(vector, lane));
        Ok(b.vector(&(0..vector.ty().lanes()).map(choose).collect::<Fields<_>>()))
    }
}
