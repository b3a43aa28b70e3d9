//! Makes the shared object that ROCm loads from LLVM's relocatable one, which names nothing outside.
//!
//! It has three segments, as a linker's would: what is only read, the code, and the dynamic section.
//! Whatever is loaded has its place in the file as its address.

use crate::{Error, Result};
use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::{ElfFile64, Rela as _, SectionHeader as _, Sym as _};
use object::{LittleEndian as Le, SectionIndex, U16, U32, U64, bytes_of, bytes_of_slice};

const PAGE_BYTES: usize = 4096;
const PROGRAM_HEADERS: usize = 5;

type Linked<T> = Result<T, Box<dyn std::error::Error>>;

pub fn run(relocatable: &[u8]) -> Result<Vec<u8>> {
    link(relocatable).map_err(|error| Error::internal("link", error))
}

struct Section {
    name: Vec<u8>,
    header: SectionHeader64<Le>,
    bytes: Vec<u8>,
}

impl Section {
    fn table(name: &str, kind: u32, link: usize, entry_bytes: usize, bytes: Vec<u8>) -> Self {
        let flags = match kind {
            _ if name == ".shstrtab" => 0,
            elf::SHT_DYNAMIC => elf::SHF_ALLOC | elf::SHF_WRITE,
            _ => elf::SHF_ALLOC,
        };
        let header = SectionHeader64 {
            sh_name: U32::default(),
            sh_type: U32::new(Le, kind),
            sh_flags: U64::new(Le, flags.into()),
            sh_addr: U64::default(),
            sh_offset: U64::default(),
            sh_size: U64::default(),
            sh_link: U32::new(Le, link as u32),
            // The first symbol that is not local.
            sh_info: U32::new(Le, (kind == elf::SHT_DYNSYM).into()),
            sh_addralign: U64::new(Le, 8),
            sh_entsize: U64::new(Le, entry_bytes as u64),
        };
        Self { name: name.into(), header, bytes }
    }

    /// The permissions of its segment, if it is loaded.
    fn permissions(&self) -> Option<u32> {
        let has = |flag: u32| self.header.sh_flags(Le) & u64::from(flag) != 0;
        let more = u32::from(has(elf::SHF_EXECINSTR)) * elf::PF_X
            + u32::from(has(elf::SHF_WRITE)) * elf::PF_W;
        has(elf::SHF_ALLOC).then_some(elf::PF_R | more)
    }

    fn address(&self) -> u64 {
        self.header.sh_addr(Le)
    }

    fn span(&self) -> [u64; 2] {
        [self.address(), self.address() + self.bytes.len() as u64]
    }
}

fn link(relocatable: &[u8]) -> Linked<Vec<u8>> {
    let file = ElfFile64::<Le>::parse(relocatable)?;
    let (table, symbols) = (file.elf_section_table(), file.elf_symbol_table());
    let is_kept = |header: &&SectionHeader64<Le>| header.sh_type(Le) != elf::SHT_RELA;
    let renumber = |old: usize| table.iter().take(old).filter(is_kept).count();
    let copy = |old: &SectionHeader64<Le>| {
        let sh_link = U32::new(Le, renumber(old.sh_link(Le) as usize) as u32);
        let (name, bytes) =
            (table.section_name(Le, old)?.into(), old.data(Le, relocatable)?.into());
        Ok(Section { name, header: SectionHeader64 { sh_link, ..*old }, bytes })
    };
    let mut sections = table.iter().filter(is_kept).map(copy).collect::<Linked<Vec<_>>>()?;

    let is_exported = |symbol: &&Sym64<Le>| !symbol.is_local();
    let exported = 1 + symbols.iter().filter(is_exported).count();
    let [dynsym, dynstr, hash, dynamic] = std::array::from_fn(|index| sections.len() + index);
    let strings = sections[renumber(symbols.string_section().0)].bytes.clone();
    let add = Section::table;
    let (symbol_bytes, tag_bytes) = (size_of::<Sym64<Le>>(), size_of::<Dyn64<Le>>());
    let tables = [
        add(".dynsym", elf::SHT_DYNSYM, dynstr, symbol_bytes, vec![0; exported * symbol_bytes]),
        add(".dynstr", elf::SHT_STRTAB, 0, 0, strings),
        add(".hash", elf::SHT_HASH, dynsym, 4, one_bucket(exported as u32)),
        add(".dynamic", elf::SHT_DYNAMIC, dynstr, tag_bytes, vec![0; 6 * tag_bytes]),
    ];
    sections.extend(tables);
    add_names(&mut sections);
    let end = place(&mut sections);

    let mut placed = symbols.symbols().to_vec();
    for (index, symbol) in symbols.enumerate() {
        if let Some(SectionIndex(section)) = symbols.symbol_section(Le, symbol, index)? {
            let (placed, section) = (&mut placed[index.0], renumber(section));
            placed.st_shndx.set(Le, section as u16);
            placed.st_value.set(Le, sections[section].address() + symbol.st_value(Le));
        } else if symbol.is_undefined(Le) && index.0 != 0 {
            return Err(format!(
                "`{}` is undefined",
                symbols.symbol_name(Le, symbol)?.escape_ascii()
            )
            .into());
        }
    }
    for header in table.iter() {
        let Some((relocations, _)) = header.rela(Le, relocatable)? else { continue };
        let section = &mut sections[renumber(header.sh_info(Le) as usize)];
        for relocation in relocations {
            let symbol = placed[relocation.r_sym(Le, false) as usize].st_value(Le);
            let target = symbol.wrapping_add_signed(relocation.r_addend(Le));
            relocate(section, relocation.r_offset(Le), relocation.r_type(Le, false), target)?;
        }
    }
    let listed: Vec<_> =
        placed[..1].iter().chain(placed.iter().filter(is_exported)).copied().collect();
    sections[dynsym].bytes = bytes_of_slice(&listed).into();
    sections[renumber(symbols.section().0)].bytes = bytes_of_slice(&placed).into();
    let tags = [
        (elf::DT_SYMTAB, sections[dynsym].address()),
        (elf::DT_SYMENT, symbol_bytes as u64),
        (elf::DT_STRTAB, sections[dynstr].address()),
        (elf::DT_STRSZ, sections[dynstr].bytes.len() as u64),
        (elf::DT_HASH, sections[hash].address()),
        (elf::DT_NULL, 0),
    ];
    let tags = tags.iter().flat_map(|&(tag, value)| [tag.into(), value]);
    sections[dynamic].bytes = tags.flat_map(u64::to_le_bytes).collect();
    write(*file.elf_header(), &sections, end)
}

/// Adds the last section, which names them all.
fn add_names(sections: &mut Vec<Section>) {
    let (mut last, mut names) =
        (Section::table(".shstrtab", elf::SHT_STRTAB, 0, 0, Vec::new()), Vec::new());
    for Section { name, header, .. } in sections.iter_mut().chain([&mut last]) {
        header.sh_name.set(Le, names.len() as u32);
        names.extend(name.iter().chain(&[0]));
    }
    sections.push(Section { bytes: names, ..last });
}

/// A hash table whose only chain has every symbol.
fn one_bucket(symbols: u32) -> Vec<u8> {
    let chain = (0..symbols).map(|symbol| symbol.saturating_sub(1));
    [1, symbols, symbols - 1].into_iter().chain(chain).flat_map(u32::to_le_bytes).collect()
}

const SEGMENTS: [u32; 3] = [elf::PF_R, elf::PF_R | elf::PF_X, elf::PF_R | elf::PF_W];

/// Gives each section its place, and says where the last one ends.
fn place(sections: &mut [Section]) -> usize {
    let mut end =
        size_of::<FileHeader64<Le>>() + PROGRAM_HEADERS * size_of::<ProgramHeader64<Le>>();
    for permissions in SEGMENTS.map(Some).into_iter().chain([None]) {
        if permissions.is_some_and(|them| them != elf::PF_R) {
            end = end.next_multiple_of(PAGE_BYTES);
        }
        let members = sections[1..].iter_mut().filter(|it| it.permissions() == permissions);
        for Section { header, bytes, .. } in members {
            let start = end.next_multiple_of(header.sh_addralign(Le).max(1) as usize);
            header.sh_offset.set(Le, start as u64);
            header.sh_addr.set(Le, permissions.map_or(0, |_| start as u64));
            header.sh_size.set(Le, bytes.len() as u64);
            end = start + bytes.len();
        }
    }
    end.next_multiple_of(8)
}

fn relocate(section: &mut Section, offset: u64, kind: u32, target: u64) -> Linked<()> {
    let distance = target.wrapping_sub(section.address() + offset);
    // Only the line tables, which are not loaded, can know an address.
    let (value, bytes) = match (kind, section.permissions()) {
        (3, None) => (target, 8),       // ABS64
        (6, None) => (target, 4),       // ABS32
        (5, _) => (distance, 8),        // REL64
        (4 | 10, _) => (distance, 4),   // REL32, REL32_LO
        (11, _) => (distance >> 32, 4), // REL32_HI
        _ => return Err(format!("a relocation has the type {kind}").into()),
    };
    section.bytes[offset as usize..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
    Ok(())
}

fn write(mut header: FileHeader64<Le>, sections: &[Section], end: usize) -> Linked<Vec<u8>> {
    let segment = |kind, flags, alignment, holds: &dyn Fn(&Section) -> bool| {
        let spans = sections.iter().filter(|it| holds(it)).map(Section::span);
        let all = spans.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
        let [start, end] = all.ok_or("a segment is empty")?;
        // The first one has the headers too.
        let start = if (kind, flags) == (elf::PT_LOAD, elf::PF_R) { 0 } else { start };
        let [start, size, p_align] = [start, end - start, alignment].map(|it| U64::new(Le, it));
        let (p_type, p_flags) = (U32::new(Le, kind), U32::new(Le, flags));
        let (p_offset, p_vaddr, p_paddr, p_filesz, p_memsz) = (start, start, start, size, size);
        Ok(ProgramHeader64 {
            p_type,
            p_flags,
            p_offset,
            p_vaddr,
            p_paddr,
            p_filesz,
            p_memsz,
            p_align,
        })
    };
    let loaded = SEGMENTS.map(|flags| {
        segment(elf::PT_LOAD, flags, PAGE_BYTES as u64, &|it| it.permissions() == Some(flags))
    });
    let others = [
        segment(elf::PT_DYNAMIC, SEGMENTS[2], 8, &|it| it.header.sh_type(Le) == elf::SHT_DYNAMIC),
        segment(elf::PT_NOTE, SEGMENTS[0], 4, &|it| it.header.sh_type(Le) == elf::SHT_NOTE),
    ];
    let segments = loaded.into_iter().chain(others).collect::<Linked<Vec<_>>>()?;

    header.e_type = U16::new(Le, elf::ET_DYN);
    header.e_phoff = U64::new(Le, size_of_val(&header) as u64);
    header.e_phentsize = U16::new(Le, size_of_val(&segments[0]) as u16);
    header.e_phnum = U16::new(Le, PROGRAM_HEADERS as u16);
    header.e_shoff = U64::new(Le, end as u64);
    header.e_shnum = U16::new(Le, sections.len() as u16);
    header.e_shstrndx = U16::new(Le, sections.len() as u16 - 1);
    let mut file = [bytes_of(&header), bytes_of_slice(&segments)].concat();
    file.resize(end, 0);
    for Section { header, bytes, .. } in sections {
        file[header.sh_offset(Le) as usize..][..bytes.len()].copy_from_slice(bytes);
        file.extend(bytes_of(header));
    }
    Ok(file)
}
