//! What only a fragment shader does: discarding, helper invocations and interpolating at will.

use super::varying::Probe;
use super::{Data, Id, Instruction, Translator, Ty};
use crate::error::ensure;
use crate::ir::{Discard, Position, Sampling, StageCall, Value};
use crate::model::Stage;
use crate::{Error, Result};
use spirv::{BuiltIn, GlslStd450Op as Glsl, Op};

impl<'a> Translator<'a> {
    pub(super) fn expect_fragment(&self) -> Result<()> {
        match self.shader.stage {
            Stage::Fragment => Ok(()),
            stage => Err(Error::unsupported(format!(
                "an instruction of fragment shaders in a {stage} shader"
            ))),
        }
    }

    /// The instruction goes on, even where it is a terminator in SPIR-V.
    pub(super) fn discard(&self, op: Op) -> Result<()> {
        self.expect_fragment()?;
        let kind = match op {
            Op::Kill => Discard::Kill,
            Op::TerminateInvocation => Discard::Terminate,
            _ => Discard::Demote,
        };
        StageCall::Discard(self.b.flag(true), kind).build(self.b, self.b.void());
        Ok(())
    }

    /// Tests for helper invocations. Once a shader demotes, the built-in is such a test too.
    pub(super) fn fragment_family(
        &mut self,
        inst: Instruction<'a>,
        _: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let is_built_in = |id: Id| {
            self.index.decorations(self.usage.root(id)).built_in
                == Some(BuiltIn::HelperInvocation as u32)
        };
        let is_test = match inst.op {
            Op::Load => self.usage.demotes && is_built_in(inst.word(0)?),
            op => op == Op::IsHelperInvocationEXT,
        };
        if !is_test {
            return Ok(None);
        }
        self.expect_fragment()?;
        Ok(Some(StageCall::IsHelper.build(self.b, self.b.bool()).into()))
    }

    /// GLSL's `interpolateAt*`.
    pub(super) fn interpolate_at(&mut self, op: Glsl, inst: Instruction<'a>) -> Result<Value<'a>> {
        let position = match op {
            Glsl::InterpolateAtCentroid => Position::Fixed(Sampling::Centroid),
            Glsl::InterpolateAtSample => Position::Sample(self.int32(inst.word(1)?)?),
            _ => {
                let offset = self.leading_floats(inst.word(1)?, 2)?;
                Position::Offset([0, 1].map(|axis| self.b.lane(offset, axis)))
            }
        };
        self.probe_input(inst.word(0)?, Probe::At(position))?.value()
    }

    /// `interpolateAtVertexAMD`.
    pub(super) fn input_of_vertex(&mut self, inst: Instruction<'a>) -> Result<Value<'a>> {
        let vertex = self.constant_u32(inst.word(1)?)?;
        ensure!(vertex < 3, "{vertex} is not a vertex of a triangle");
        self.probe_input(inst.word(0)?, Probe::Vertex(vertex))?.value()
    }
}
