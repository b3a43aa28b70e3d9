//! What the ELFs of both runtimes share.

use crate::{Error, Gpu};
use object::LittleEndian;
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use serde::de::DeserializeOwned;

pub type Elf<'e> = ElfFile64<'e, LittleEndian>;
pub type Loaded<T> = Result<T, Box<dyn std::error::Error>>;

const NT_AMDGPU_METADATA: u32 = 32;

/// The most instructions that a workgroup of a loaded shader may execute.
pub const INSTRUCTION_LIMIT: u64 = 1 << 30;

pub fn load_error(cause: Box<dyn std::error::Error>) -> Error {
    Error::Load(cause.to_string())
}

/// The GPU of an ELF that is for the operating system `os_abi`.
pub fn gpu(elf: &Elf<'_>, os_abi: u8) -> Option<Gpu> {
    let header = elf.elf_header();
    let fits = header.e_machine(LittleEndian) == object::elf::EM_AMDGPU
        && header.e_ident().os_abi == os_abi;
    Gpu::of_elf_flags(header.e_flags(LittleEndian)).filter(|_| fits)
}

pub fn metadata<T: DeserializeOwned>(elf: &Elf<'_>) -> Loaded<T> {
    for section in elf.elf_section_table().iter() {
        for note in section.notes(LittleEndian, elf.data())?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA {
                return Ok(rmp_serde::from_slice(note.desc())?);
            }
        }
    }
    Err("no metadata note".into())
}
