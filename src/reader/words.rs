//! The binary form: the header, and instructions as views of the caller's words.

use crate::error::{ensure, invalid};
use crate::{Result, limits};
use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind};
use spirv::Op;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

/// A SPIR-V result id.
pub type Id = u32;

/// The words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// The grammar by opcode. rspirv's own look-up is a linear search.
static GRAMMAR: LazyLock<Vec<Option<&grammar::Instruction<'_>>>> = LazyLock::new(|| {
    let last = INSTRUCTION_TABLE.iter().map(|entry| entry.opcode as usize).max();
    let mut table = vec![None; last.map_or(0, |last| last + 1)];
    INSTRUCTION_TABLE.iter().for_each(|entry| table[entry.opcode as usize] = Some(entry));
    table
});

/// Checks the header. Copies the module only if it is misaligned or in the other byte order.
pub fn from_bytes(bytes: &[u8]) -> Result<Cow<'_, [u32]>> {
    limits::MODULE_BYTES.check(bytes.len())?;
    ensure!(bytes.len() >= 4 * HEADER_WORDS, "the module is shorter than a header");
    let magic: u32 = bytemuck::pod_read_unaligned(&bytes[..4]);
    let swapped = magic.swap_bytes() == spirv::MAGIC_NUMBER;
    ensure!(swapped || magic == spirv::MAGIC_NUMBER, "{magic:#010x} is not the magic number");
    ensure!(bytes.len().is_multiple_of(4), "the module is not a whole number of words");
    let mut words = bytemuck::try_cast_slice::<u8, u32>(bytes)
        .map_or_else(|_| Cow::Owned(bytemuck::pod_collect_to_vec(bytes)), Cow::Borrowed);
    if swapped {
        words.to_mut().iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    let [_, major, minor, _] = words[1].to_be_bytes();
    ensure!(major == 1 && minor <= 6, "{major}.{minor} is not a version from 1.0 to 1.6");
    limits::ID_BOUND.check(words[3])?;
    Ok(words)
}

/// One instruction.
#[derive(Debug, Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The offset of its first word in the module.
    pub position: usize,
    /// Its result type, or 0.
    pub result_type: Id,
    /// Its result id, or 0.
    pub id: Id,
    /// The words after the result type and id.
    pub operands: &'a [u32],
    /// The offset of the next instruction.
    pub end: usize,
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction that starts at `position`, which lies inside `words`.
    pub fn decode(words: &'a [u32], position: usize) -> Result<Self> {
        let (length, opcode) = (words[position] as usize >> 16, words[position] as usize & 0xffff);
        let Some(entry) = GRAMMAR.get(opcode).copied().flatten() else {
            return Err(invalid!("{opcode} is not an opcode"));
        };
        let end = position + length;
        let Some(mut operands) = words.get(position + 1..end) else {
            return Err(invalid!("Op{} has a wrong word count, or is cut off", entry.opname));
        };
        let mut take = |kind| {
            if !entry.operands.iter().take(2).any(|operand| operand.kind == kind) {
                return Ok(0);
            }
            let id = operands.split_off_first().copied().filter(|&id| id != 0);
            id.ok_or_else(|| invalid!("Op{} lacks its result type or id", entry.opname))
        };
        let (result_type, id) = (take(OperandKind::IdResultType)?, take(OperandKind::IdResult)?);
        Ok(Self { op: entry.opcode, position, result_type, id, operands, end })
    }

    /// The operand at `index`.
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| invalid!("an operand is missing"))
    }

    /// The operands from `index` on.
    pub fn rest(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The same instruction without its first `count` operands.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.rest(count), ..self }
    }

    /// The operand at `index` as a member of an enumeration, given its `from_u32`.
    pub fn enumerant<T>(&self, index: usize, parse: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        let name = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        parse(word).ok_or_else(|| invalid!("{word} is not a {name}"))
    }

    /// The string that starts at operand `index`.
    pub fn string(&self, index: usize) -> Result<Cow<'a, str>> {
        let text = std::ffi::CStr::from_bytes_until_nul(bytemuck::cast_slice(self.rest(index)));
        Ok(text.map_err(|_| invalid!("a string has no end"))?.to_string_lossy())
    }

    /// The capabilities of which the instruction needs one.
    pub fn capabilities(&self) -> &'static [spirv::Capability] {
        GRAMMAR[self.op as usize].map_or(&[], |entry| entry.capabilities)
    }
}

/// The instructions in `range`, up to the first that does not decode.
pub fn instructions(words: &[u32], range: Range<usize>) -> impl Iterator<Item = Instruction<'_>> {
    let decode = move |at| (at < range.end).then(|| Instruction::decode(words, at).ok()).flatten();
    std::iter::successors(decode(range.start), move |previous| decode(previous.end))
}

/// A number of one or two words, low word first.
pub fn literal(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |high, &low| high << 32 | u64::from(low))
}

/// Whether `op` is one of the opcodes from `first` to `last`.
pub fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}
