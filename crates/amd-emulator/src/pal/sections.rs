//! Copies an ELF's sections into memory, and relocates them.

use crate::elf::{Elf, Loaded};
use crate::program::Code;
use crate::{Heap, Memory, memory};
use object::read::elf::SectionHeader;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags,
    RelocationTarget, SectionIndex, SymbolIndex, elf,
};
use std::collections::HashMap;

/// The sections of an ELF that are in memory.
pub struct Sections<'e> {
    elf: &'e Elf<'e>,
    bases: HashMap<SectionIndex, u64>,
}

impl<'e> Sections<'e> {
    pub fn map(elf: &'e Elf<'e>, memory: &mut Memory) -> Loaded<Self> {
        let mut bases = HashMap::new();
        for section in elf.sections() {
            if section.elf_section_header().sh_flags(LittleEndian) & u64::from(elf::SHF_ALLOC) != 0
            {
                let mut bytes = section.data()?.to_vec();
                // A scalar load reads whole dwords, even of a table of bytes.
                bytes.resize(bytes.len().next_multiple_of(4), 0);
                bases.insert(section.index(), memory.allocate(Heap::Tables, bytes));
            }
        }
        let sections = Self { elf, bases };
        for section in elf.sections() {
            let Some(base) = sections.bases.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                sections.relocate(memory, base.wrapping_add(offset), &relocation)?;
            }
        }
        Ok(sections)
    }

    /// The code that starts at the symbol `name`.
    pub fn code(&self, memory: &mut Memory, name: &str) -> Loaded<Code> {
        let symbol = self.elf.symbol_by_name(name).ok_or_else(|| format!("no symbol `{name}`"))?;
        let entry = self.address(symbol.index())?;
        memory.bytes(entry, symbol.size() as usize)?;
        // LLVM writes callees before their caller, in the same section.
        Ok(Code { range: entry.wrapping_sub(symbol.address())..entry + symbol.size(), entry })
    }

    fn address(&self, symbol: SymbolIndex) -> Loaded<u64> {
        let symbol = self.elf.symbol_by_index(symbol)?;
        match symbol.section_index().and_then(|section| self.bases.get(&section)) {
            Some(base) => Ok(base.wrapping_add(symbol.address())),
            None => Err(format!("the symbol `{}` is undefined", symbol.name()?).into()),
        }
    }

    fn relocate(&self, memory: &mut Memory, place: u64, relocation: &Relocation) -> Loaded<()> {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err("a relocation has no symbol".into());
        };
        let (bytes, origin, shift) = match r_type {
            1 | 6 => (4, 0, 0),      // ABS32_LO, ABS32
            2 => (4, 0, 32),         // ABS32_HI
            3 => (8, 0, 0),          // ABS64
            4 | 10 => (4, place, 0), // REL32, REL32_LO
            5 => (8, place, 0),      // REL64
            11 => (4, place, 32),    // REL32_HI
            _ => return Err(format!("PAL has no relocation of type {r_type}").into()),
        };
        let field = memory.bytes(place, bytes)?;
        let addend = match relocation.has_implicit_addend() {
            true if bytes == 4 => (memory::load(field) as i32).into(),
            true => memory::load(field) as i64,
            false => relocation.addend(),
        };
        let target = self.address(symbol)?.wrapping_add_signed(addend);
        memory::store(field, target.wrapping_sub(origin) >> shift);
        Ok(())
    }
}
