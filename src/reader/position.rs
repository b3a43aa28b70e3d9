//! Source positions, from `OpLine` and from shader debug information.

use super::index::{ExtendedSet, Index};
use super::words::{HEADER_WORDS, Id, Instruction};
use crate::error::SOURCE_MARK;
use crate::{Error, Result};
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

/// A place in a source file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    /// The `OpString` that names the file.
    pub file: Id,
    pub line: u32,
    pub column: u32,
}

impl Index<'_> {
    /// The position in force after `inst`, given the one before it.
    /// Debug information that is malformed gives no position, since it may not affect results.
    pub fn position_after(
        &self,
        inst: Instruction<'_>,
        before: Option<Position>,
    ) -> Option<Position> {
        match (inst.op, inst.operands) {
            (Op::Line, &[file, line, column]) => Some(Position { file, line, column }),
            (Op::NoLine | Op::FunctionEnd, _) => None,
            (Op::ExtInst, &[set, op, ..])
                if self.extended_set(set) == Ok(ExtendedSet::ShaderDebugInfo) =>
            {
                match DebugOp::from_u32(op) {
                    Some(DebugOp::DebugLine) => self.debug_line(inst.skip(2)).ok(),
                    Some(DebugOp::DebugNoLine) => None,
                    _ => before,
                }
            }
            _ => before,
        }
    }

    fn debug_line(&self, inst: Instruction<'_>) -> Result<Position> {
        let field = |operand, word| self.definition(inst.word(operand)?)?.word(word);
        Ok(Position { file: field(0, 2)?, line: field(1, 0)?, column: field(3, 0)? })
    }

    /// The name of a source file, cut to the longest that a path can be.
    pub fn file_name(&self, file: Id) -> Result<String> {
        Ok(format!("{:.4096}", self.string(file)?))
    }

    /// Says in `error` that `inst` caused it, and where that is in the source.
    pub fn locate(&self, error: Error, inst: Instruction<'_>) -> Error {
        let place = || {
            let before = self.instructions(HEADER_WORDS..inst.position);
            let position = before.fold(None, |position, inst| self.position_after(inst, position));
            match position.map(|position| (self.file_name(position.file), position.line)) {
                Some((Ok(file), line)) => format!("Op{:?}{SOURCE_MARK}{file}:{line}", inst.op),
                _ if inst.id != 0 => format!("%{} = Op{:?}", inst.id, inst.op),
                _ => format!("Op{:?}", inst.op),
            }
        };
        match error {
            Error::Invalid { word: 0, reason } => {
                Error::Invalid { word: inst.position, reason: format!("{reason} ({})", place()) }
            }
            Error::Unsupported { feature } => {
                Error::unsupported(format!("{feature} ({})", place()))
            }
            other => other,
        }
    }
}
