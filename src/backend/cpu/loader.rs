//! Puts an object file into executable memory.
//!
//! LLVM's JIT would do, but it costs more than all else in a cache hit and keeps memory for every
//! symbol it has seen. Our objects need only relative relocations and a few functions of
//! [`runtime`].

use super::runtime;
use crate::{Error, Result};
use memmap2::{Mmap, MmapMut};
use object::elf::{
    R_X86_64_GOTPCREL, R_X86_64_GOTPCRELX, R_X86_64_PC32, R_X86_64_PLT32, SHF_ALLOC,
};
use object::read::elf::ElfFile64;
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionFlags,
    SectionKind,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

type File<'a> = ElfFile64<'a>;

/// `jmp [rip + 2]` and padding. The address of the function follows.
const JUMP: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc];

/// Code and constants, read-only and executable.
pub struct Image {
    memory: Mmap,
    exports: Vec<(String, Range<usize>)>,
}

fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::Pipeline(format!("the code is not a CPU object of this compiler: {reason}"))
}

/// The size of an object's machine code.
pub fn code_bytes(object: &[u8]) -> Option<u32> {
    let file = File::parse(object).ok()?;
    Some(file.sections().filter(|s| s.kind() == SectionKind::Text).map(|s| s.size() as u32).sum())
}

impl Image {
    pub fn load(object: &[u8]) -> Result<Self> {
        let file = File::parse(object).map_err(damaged)?;
        let mut layout = Layout::default();
        layout.place_sections(&file)?;
        let exports = layout.place_symbols(&file)?;
        layout.relocate(&file)?;
        let refused = |error| Error::System(format!("no executable memory for a shader: {error}"));
        let mut memory = MmapMut::map_anon(layout.bytes.len()).map_err(refused)?;
        memory.copy_from_slice(&layout.bytes);
        Ok(Self { memory: memory.make_exec().map_err(refused)?, exports })
    }

    /// The bytes of an exported function or constant.
    pub fn symbol(&self, name: &str) -> Result<&[u8]> {
        let export = self.exports.iter().find(|(export, _)| export == name);
        export
            .and_then(|(_, range)| self.memory.get(range.clone()))
            .ok_or_else(|| damaged(format!("no `{name}`")))
    }
}

/// The image's bytes, and where each section and symbol lies in them.
#[derive(Default)]
struct Layout {
    bytes: Vec<u8>,
    sections: FxHashMap<object::SectionIndex, usize>,
    symbols: FxHashMap<object::SymbolIndex, usize>,
}

impl Layout {
    fn append(&mut self, data: &[u8], alignment: usize) -> usize {
        let start = self.bytes.len().next_multiple_of(alignment.clamp(1, 4096));
        self.bytes.resize(start, 0);
        self.bytes.extend(data);
        start
    }

    fn place_sections(&mut self, file: &File<'_>) -> Result<()> {
        for section in file.sections() {
            if matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags & u64::from(SHF_ALLOC) != 0)
            {
                let start = self.append(section.data().map_err(damaged)?, section.align() as usize);
                self.sections.insert(section.index(), start);
            }
        }
        Ok(())
    }

    /// Gives each undefined symbol a jump to the runtime, and returns the exported ones.
    fn place_symbols(&mut self, file: &File<'_>) -> Result<Vec<(String, Range<usize>)>> {
        let mut exports = Vec::new();
        for symbol in file.symbols() {
            let name = symbol.name().map_err(damaged)?;
            if let Some(section) =
                symbol.section_index().and_then(|index| self.sections.get(&index))
            {
                let start = section.saturating_add(symbol.address() as usize);
                self.symbols.insert(symbol.index(), start);
                if symbol.is_global() {
                    exports.push((
                        name.to_owned(),
                        start..start.saturating_add(symbol.size() as usize),
                    ));
                }
            } else if symbol.is_undefined() && !name.is_empty() {
                let address = runtime::address_of(name)
                    .ok_or_else(|| damaged(format!("it calls `{name}`")))?;
                let start = self.append(&[JUMP, address.to_le_bytes()].concat(), 16);
                self.symbols.insert(symbol.index(), start);
            }
        }
        Ok(exports)
    }

    fn relocate(&mut self, file: &File<'_>) -> Result<()> {
        for section in file.sections() {
            let Some(&start) = self.sections.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let unknown = || damaged(format!("{relocation:?}"));
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    return Err(unknown());
                };
                let symbol = *self.symbols.get(&symbol).ok_or_else(unknown)?;
                let target = match r_type {
                    R_X86_64_PC32 | R_X86_64_PLT32 => symbol,
                    R_X86_64_GOTPCREL | R_X86_64_GOTPCRELX => symbol.saturating_add(JUMP.len()),
                    _ => return Err(unknown()),
                };
                let place = start.saturating_add(offset as usize);
                let distance =
                    (target as i64).wrapping_add(relocation.addend()).wrapping_sub(place as i64);
                let field = self.bytes.get_mut(place..).and_then(|rest| rest.first_chunk_mut());
                *field.ok_or_else(unknown)? = (distance as i32).to_le_bytes();
            }
        }
        Ok(())
    }
}
