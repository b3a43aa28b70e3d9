//! Built-in variables, from the few `llpc.*` calls that give an invocation's place.

use super::derivative::QuadLayout;
use super::pointer::Pointer;
use super::subgroup::LaneMask;
use super::varying::Probe;
use super::{Operand, Translator, Ty};
use crate::error::ensure;
use crate::ir::{BuiltInShape, Call, Opcode, Sampling, Value};
use crate::{Error, Result};
use spirv::BuiltIn;

/// Whether a built-in needs no workgroup.
pub fn is_of_every_stage(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, DeviceIndex | SubgroupSize | SubgroupLocalInvocationId)
        || (SubgroupEqMask as u32..=SubgroupLtMask as u32).contains(&(built_in as u32))
}

impl<'a> Translator<'a> {
    /// Gives a built-in input its value.
    pub(super) fn fill_built_in(
        &mut self,
        input: &Pointer<'a>,
        built_in: BuiltIn,
        sampling: Sampling,
        probe: Option<Probe<'a>>,
    ) -> Result<()> {
        if let Some(shape) =
            BuiltInShape::of(built_in).filter(|_| self.reflection.graphics.is_some())
        {
            return self.fill_stage_built_in(input, (built_in, shape), sampling, probe);
        }
        let ty = input.pointee;
        let value = self.built_in(built_in)?;
        self.store(input, Operand::new(ty, self.fit_built_in(value, ty)?.into())?)
    }

    fn built_in(&mut self, built_in: BuiltIn) -> Result<Value<'a>> {
        let (b, size) = (self.b, self.reflection.workgroup_size);
        let along = |call, axis: usize| b.llpc(call, b.i32(), &[b.u32(axis as u32)]);
        let in_squares = (self.quads == Some(QuadLayout::Squares)).then(|| self.id_in_squares());
        let local = |axis: usize| match in_squares {
            _ if size[axis] == 1 => b.u32(0),
            Some(id) => id[axis],
            None => along(Call::LocalId, axis),
        };
        let axes = |each: &dyn Fn(usize) -> Value<'a>| b.vector(&[0, 1, 2].map(each));
        Ok(match built_in {
            BuiltIn::LocalInvocationId => axes(&local),
            BuiltIn::WorkgroupId => axes(&|axis| along(Call::WorkgroupId, axis)),
            BuiltIn::NumWorkgroups => axes(&|axis| along(Call::NumWorkgroups, axis)),
            BuiltIn::WorkgroupSize => axes(&|axis| b.u32(size[axis])),
            BuiltIn::GlobalInvocationId => {
                axes(&|axis| match (along(Call::WorkgroupId, axis), size[axis]) {
                    (group, 1) => group,
                    (group, size) => b.add(b.mul(group, b.u32(size)), local(axis)),
                })
            }
            BuiltIn::LocalInvocationIndex => match in_squares {
                Some([x, y, z]) => {
                    b.add(b.mul(b.add(b.mul(z, b.u32(size[1])), y), b.u32(size[0])), x)
                }
                None => b.llpc(Call::LocalIndex, b.i32(), &[]),
            },
            BuiltIn::DeviceIndex => b.u32(0),
            BuiltIn::WarpsPerSMNV | BuiltIn::SMCountNV | BuiltIn::WarpIDNV | BuiltIn::SMIDNV => {
                self.reflection.uses_multiprocessors = true;
                let which = built_in as u32 - BuiltIn::WarpsPerSMNV as u32;
                b.llpc(Call::Multiprocessor, b.i32(), &[b.u32(which)])
            }
            _ => {
                self.reflection.uses_subgroups = true;
                self.subgroup_built_in(built_in)?
            }
        })
    }

    fn subgroup_built_in(&self, built_in: BuiltIn) -> Result<Value<'a>> {
        let b = self.b;
        let mask = |kind| self.ballot_vector(self.lane_mask(kind));
        Ok(match built_in {
            BuiltIn::SubgroupSize => self.subgroup_size(),
            BuiltIn::SubgroupLocalInvocationId => self.lane(),
            BuiltIn::SubgroupId => b.llpc(Call::SubgroupId, b.i32(), &[]),
            BuiltIn::NumSubgroups => {
                let others = b.udiv(b.u32(self.reflection.invocations() - 1), self.subgroup_size());
                b.with_constant(Opcode::Add, others, 1)
            }
            BuiltIn::SubgroupEqMask => mask(LaneMask::Own),
            BuiltIn::SubgroupLtMask => mask(LaneMask::Below),
            BuiltIn::SubgroupLeMask => mask(LaneMask::OwnAndBelow),
            BuiltIn::SubgroupGtMask => mask(LaneMask::Above),
            BuiltIn::SubgroupGeMask => mask(LaneMask::OwnAndAbove),
            _ => return Err(Error::unsupported(format!("the built-in {built_in:?}"))),
        })
    }

    /// A built-in's value at the width that the module declares it with.
    fn fit_built_in(&self, value: Value<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let ty = ty.numeric()?;
        let fits = ty.lanes() == value.ty().lanes() && ty.scalar().is_int();
        ensure!(fits, "the built-in's type is not {:?}", value.ty());
        Ok(self.b.resize(value, ty, false))
    }
}
