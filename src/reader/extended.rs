//! `OpExtInst`, and the small instruction sets.

use super::index::ExtendedSet;
use super::{Instruction, Operand, Translator};
use crate::error::ensure;
use crate::ir::{Call, Value};
use crate::{Error, Result};
use spirv::{GlslStd450Op, SpvAmdShaderTrinaryMinmaxOp as Trinary};

/// The most scalars that one `debugPrintfEXT` may print.
const MOST_PRINTED: usize = 256;

impl<'a> Translator<'a> {
    pub(super) fn extended(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (set, operands) = (inst.word(0)?, inst.skip(2));
        let ty = |this: &Self| this.ty(inst.result_type);
        let data = match self.index.extended_set(set)? {
            ExtendedSet::ShaderDebugInfo | ExtendedSet::NonSemantic => return Ok(()),
            ExtendedSet::DebugPrintf => return self.printf(operands),
            ExtendedSet::Glsl => {
                self.glsl(inst.enumerant(1, GlslStd450Op::from_u32)?, operands, ty(self)?)?
            }
            ExtendedSet::AmdTrinaryMinMax => {
                self.trinary(inst.enumerant(1, Trinary::from_u32)?, operands)?.into()
            }
            ExtendedSet::AmdExplicitVertex => self.input_of_vertex(operands)?.into(),
            ExtendedSet::AmdBallot => self
                .amd_ballot(inst.enumerant(1, spirv::SpvAmdShaderBallotOp::from_u32)?, operands)?
                .into(),
            ExtendedSet::Unknown => {
                let name = self.index.definition(set)?.string(0)?;
                return Err(Error::unsupported(format!("the instruction set {name:.64}")));
            }
        };
        self.charge_long_vector(ty(self)?)?;
        self.define(inst.id, Operand::new(ty(self)?, data)?);
        Ok(())
    }

    fn trinary(&self, op: Trinary, inst: Instruction<'a>) -> Result<Value<'a>> {
        use Trinary::*;
        let ([x, y, z], min, max) = match op {
            FMin3AMD | FMax3AMD | FMid3AMD => (self.alike(inst, Self::float)?, "minnum", "maxnum"),
            UMin3AMD | UMax3AMD | UMid3AMD => (self.alike(inst, Self::int)?, "umin", "umax"),
            SMin3AMD | SMax3AMD | SMid3AMD => (self.alike(inst, Self::int)?, "smin", "smax"),
        };
        let (min, max) = (|x, y| self.b.math(min, &[x, y]), |x, y| self.b.math(max, &[x, y]));
        Ok(match op {
            FMin3AMD | UMin3AMD | SMin3AMD => min(min(x, y), z),
            FMax3AMD | UMax3AMD | SMax3AMD => max(max(x, y), z),
            FMid3AMD | UMid3AMD | SMid3AMD => max(min(x, y), min(max(x, y), z)),
        })
    }

    fn printf(&mut self, inst: Instruction<'a>) -> Result<()> {
        let (b, format) = (self.b, self.index.string(inst.word(0)?)?);
        let mut arguments = vec![b.u32(self.reflection.printf_formats.len() as u32)];
        for &id in inst.rest(1) {
            let operand = self.operand(id)?;
            let value = self.bits_or_boolean(operand)?;
            arguments.extend(b.lanes(value));
            ensure!(arguments.len() <= MOST_PRINTED, "more than {MOST_PRINTED} values are printed");
        }
        self.charge((arguments.len() + format.len() / 16) as u64)?;
        self.reflection.printf_formats.push(format);
        b.llpc(Call::Printf, b.void(), &arguments);
        Ok(())
    }

    fn bits_or_boolean(&self, operand: Operand<'a>) -> Result<Value<'a>> {
        match operand.ty.llvm {
            Some(ty) if ty.scalar().is_bool() => Ok(self.b.zext(operand.value()?, ty.with_int(32))),
            _ => self.bits(operand),
        }
    }
}
