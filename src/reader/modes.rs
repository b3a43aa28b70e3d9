//! Execution modes: the workgroup size, its quads, and float controls.

use super::derivative::QuadLayout;
use super::{Id, Instruction, Translator};
use crate::error::ensure;
use crate::model::{Denormals, width_index};
use crate::{Result, limits};
use spirv::{ExecutionMode, FPFastMathMode, Op};

impl<'a> Translator<'a> {
    /// Gives `apply` each mode of the entry point, with the operands after the mode.
    fn each_mode(
        &mut self,
        entry: Id,
        mut apply: impl FnMut(&mut Self, ExecutionMode, Instruction<'a>) -> Result<()>,
    ) -> Result<()> {
        for inst in self.index.declarations() {
            if let (Op::ExecutionMode | Op::ExecutionModeId, &[target, mode, ..]) =
                (inst.op, inst.operands)
                && target == entry
                && let Some(mode) = ExecutionMode::from_u32(mode)
            {
                apply(self, mode, inst.skip(2)).map_err(|error| self.index.locate(error, inst))?;
            }
        }
        Ok(())
    }

    /// Reads the modes that govern constant folding, and so come before any constant.
    pub(super) fn float_controls(&mut self, entry: Id) -> Result<()> {
        // With this capability any instruction may ask for it.
        let may_preserve = self.index.declares(spirv::Capability::FloatControls2);
        self.reflection
            .float_controls
            .iter_mut()
            .for_each(|it| it.preserves_specials = may_preserve);
        self.each_mode(entry, |this, mode, inst| {
            let Some(&bits) = inst.operands.first() else { return Ok(()) };
            let controls = &mut this.reflection.float_controls[width_index(bits)];
            match mode {
                ExecutionMode::DenormPreserve => controls.denormals = Some(Denormals::Preserve),
                ExecutionMode::DenormFlushToZero => {
                    controls.denormals = Some(Denormals::FlushToZero)
                }
                ExecutionMode::SignedZeroInfNanPreserve => {
                    controls.preserves_specials = true;
                    this.freedom[width_index(bits)] -= FPFastMathMode::NSZ
                }
                ExecutionMode::RoundingModeRTZ => controls.round_toward_zero = true,
                _ => {}
            }
            Ok(())
        })
    }

    /// Reads the modes that may name constants.
    pub(super) fn modes_with_ids(&mut self, entry: Id) -> Result<()> {
        let mut declared = None;
        self.each_mode(entry, |this, mode, inst| {
            let constant = |index| this.constant_u32(inst.word(index)?);
            match mode {
                ExecutionMode::LocalSize => {
                    declared = Some([inst.word(0)?, inst.word(1)?, inst.word(2)?])
                }
                ExecutionMode::LocalSizeId => {
                    declared = Some([constant(0)?, constant(1)?, constant(2)?])
                }
                ExecutionMode::DerivativeGroupLinearKHR => this.quads = Some(QuadLayout::Rows),
                ExecutionMode::DerivativeGroupQuadsKHR => this.quads = Some(QuadLayout::Squares),
                ExecutionMode::FPFastMathDefault
                    if this.ty(inst.word(0)?)?.small_float().is_none() =>
                {
                    let width = width_index(this.ty(inst.word(0)?)?.numeric()?.scalar().bits());
                    this.freedom[width] = FPFastMathMode::from_bits_truncate(constant(1)?);
                }
                _ => {}
            }
            Ok(())
        })?;
        let from_constant = Some(self.reflection.workgroup_size).filter(|&size| size != [0; 3]);
        let size = self.options.workgroup_size.or(from_constant).or(declared);
        // Vulkan requires a size, but SPIR-V does not, and amdllpc takes one invocation.
        let size = size.unwrap_or([1; 3]);
        ensure!(!size.contains(&0), "the workgroup size is zero");
        limits::INVOCATIONS.check(size.iter().map(|&axis| u128::from(axis)).product::<u128>())?;
        let fits_squares = size[0].is_multiple_of(2) && size[1].is_multiple_of(2);
        ensure!(
            self.quads != Some(QuadLayout::Squares) || fits_squares,
            "a workgroup of quads has an odd width or height"
        );
        self.reflection.workgroup_size = size;
        Ok(())
    }
}
