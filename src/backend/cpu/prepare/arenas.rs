//! Gives each variable and table a place in the one block of memory of its address space.

use crate::ir::{Function, Opcode, Space, Value};
use crate::{Error, Result};
use rustc_hash::FxHashMap;

/// The most workgroup memory, or private memory of one invocation.
const MAX_BYTES: u64 = 16 << 20;

/// A block of memory that only the running thread uses.
///
/// Offsets into it are cut to a few bits rather than checked. The block has a margin on both sides
/// that takes whatever such an offset can reach, and whose pages are never touched otherwise.
#[derive(Debug, Clone, Copy, Default)]
pub struct Arena {
    pub bytes: u32,
}

impl Arena {
    /// A power of two above every valid offset.
    pub fn reach(self) -> u32 {
        self.bytes.next_power_of_two().max(4096)
    }

    /// The signed width that holds a valid offset, less a displacement and a lane's distance from
    /// the first, each within [`reach`](Self::reach). Cutting to 16 bits is free on x86.
    pub fn offset_bits(self) -> u32 {
        (self.reach().ilog2() + 3).max(16)
    }

    /// How far an access can stray from offset 0 in either direction.
    pub fn margin(self) -> u64 {
        if self.bytes == 0 {
            0
        } else {
            (1 << (self.offset_bits() - 1)) + 3 * u64::from(self.reach())
        }
    }
}

/// The memories of a shader.
#[derive(Default)]
pub struct Arenas {
    pub workgroup: Arena,
    /// The private memory of one invocation.
    pub private: Arena,
    pub constants: Vec<u8>,
}

/// The offset of each variable in its arena.
pub type Offsets<'c> = FxHashMap<Value<'c>, u32>;

pub fn allocate(function: Function<'_>) -> Result<(Arenas, Offsets<'_>)> {
    let module = function.module();
    let (mut arenas, mut offsets) = (Arenas::default(), Offsets::default());
    let allocas = function.instructions().into_iter().filter(|value| value.is(Opcode::Alloca));
    for variable in module.globals().into_iter().chain(allocas).filter(|value| value.is_used()) {
        let size = variable.allocated_type().map_or(0, |ty| module.size_of(ty));
        let offset = match variable.ty().space() {
            Some(Space::WORKGROUP) => place(&mut arenas.workgroup, size, 64, "workgroup memory")?,
            Some(Space::PRIVATE) => place(&mut arenas.private, size, 4, "private memory")?,
            _ => {
                let offset = arenas.constants.len();
                let bytes = variable.initializer().and_then(Value::as_bytes);
                arenas
                    .constants
                    .extend(bytes.ok_or_else(|| Error::internal("arenas", "a typed table"))?);
                arenas.constants.resize(arenas.constants.len().next_multiple_of(8), 0);
                offset as u32
            }
        };
        offsets.insert(variable, offset);
    }
    Ok((arenas, offsets))
}

/// Nothing lies at offset 0, which is the null pointer and takes the stores of inactive lanes.
fn place(arena: &mut Arena, size: u64, alignment: u32, what: &str) -> Result<u32> {
    let offset = arena.bytes.max(1).next_multiple_of(alignment);
    let end = u64::from(offset) + size;
    if end > MAX_BYTES {
        return Err(Error::Limit { what: format!("{what} in bytes"), limit: MAX_BYTES });
    }
    arena.bytes = (end as u32).next_multiple_of(4);
    Ok(offset)
}
