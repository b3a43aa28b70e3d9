//! Execution modes: the workgroup size, its quads, float controls, and those of graphics stages.

use super::derivative::QuadLayout;
use super::{Id, Instruction, Translator};
use crate::error::{ensure, invalid};
use crate::model::{Denormals, DepthBound, width_index};
use crate::{Error, Result, limits};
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

    /// The workgroup's size, from what has been declared so far.
    fn workgroup_size(&mut self) -> Result<[u32; 3]> {
        if self.reflection.graphics.is_some() {
            return Ok([1; 3]);
        }
        let mut declared = None;
        self.each_mode(self.entry, |this, mode, inst| {
            let constant = |index| this.constant_u32(inst.word(index)?);
            declared = match mode {
                ExecutionMode::LocalSize => Some([inst.word(0)?, inst.word(1)?, inst.word(2)?]),
                ExecutionMode::LocalSizeId => Some([constant(0)?, constant(1)?, constant(2)?]),
                _ => declared,
            };
            Ok(())
        })?;
        let from_constant = Some(self.reflection.workgroup_size).filter(|&size| size != [0; 3]);
        let size = self.options.workgroup_size.or(from_constant).or(declared);
        // Vulkan requires a size, but SPIR-V does not, and amdllpc takes one invocation.
        let size = size.unwrap_or([1; 3]);
        ensure!(!size.contains(&0), "the workgroup size is zero");
        limits::INVOCATIONS.check(size.iter().map(|&axis| u128::from(axis)).product::<u128>())?;
        Ok(size)
    }

    /// The invocations that share a matrix of workgroup scope, whose type comes after the size.
    pub(super) fn declared_invocations(&mut self) -> Result<u32> {
        let invocations = match self.matrix_invocations {
            Some(known) => known,
            None => self.workgroup_size()?.iter().product(),
        };
        Ok(*self.matrix_invocations.insert(invocations))
    }

    /// Takes note of an execution mode, if it is one of a graphics stage.
    fn stage_mode(&mut self, mode: ExecutionMode) -> Result<()> {
        use ExecutionMode::*;
        let Some(interface) = &mut self.reflection.graphics else { return Ok(()) };
        match mode {
            EarlyFragmentTests => interface.early_tests = true,
            PostDepthCoverage => interface.post_depth_coverage = true,
            DepthGreater => interface.depth = DepthBound::Greater,
            DepthLess => interface.depth = DepthBound::Less,
            DepthUnchanged => interface.depth = DepthBound::Unchanged,
            RequireFullQuadsKHR | QuadDerivativesKHR => interface.full_quads = true,
            MaximallyReconvergesKHR => interface.maximal_reconvergence = true,
            Xfb => return Err(Error::unsupported("transform feedback")),
            EarlyAndLateFragmentTestsAMD | PixelCenterInteger => {
                return Err(Error::unsupported(format!("the execution mode {mode:?}")));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads the modes that may name constants.
    pub(super) fn modes_with_ids(&mut self, entry: Id) -> Result<()> {
        self.each_mode(entry, |this, mode, inst| {
            this.stage_mode(mode)?;
            let constant = |index| this.constant_u32(inst.word(index)?);
            match mode {
                ExecutionMode::DerivativeGroupLinearKHR
                | ExecutionMode::DerivativeGroupQuadsKHR
                    if this.reflection.graphics.is_some() =>
                {
                    return Err(invalid!("only a compute shader has derivative groups"));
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
        let size = self.workgroup_size()?;
        let is_as_assumed =
            self.matrix_invocations.is_none_or(|it| it == size.iter().product::<u32>());
        ensure!(is_as_assumed || !self.has_tiles, "a matrix type comes before the workgroup size");
        let fits_squares = size[0].is_multiple_of(2) && size[1].is_multiple_of(2);
        ensure!(
            self.quads != Some(QuadLayout::Squares) || fits_squares,
            "a workgroup of quads has an odd width or height"
        );
        self.reflection.workgroup_size = size;
        Ok(())
    }
}
