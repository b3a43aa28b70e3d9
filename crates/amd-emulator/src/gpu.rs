//! The GPUs that are emulated.

use crate::Error;
use std::str::FromStr;

/// A family of GPUs with one instruction set, and one form of descriptors.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    /// gfx10.3.
    Rdna2,
    /// gfx11.
    Rdna3,
    /// gfx12.
    Rdna4,
}

/// A GPU from gfx1030 to gfx1201. It parses from that name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gpu(&'static str);

/// Each name, with its machine number in an ELF header.
const KNOWN: [(&str, u32); 17] = [
    ("gfx1030", 0x36),
    ("gfx1031", 0x37),
    ("gfx1032", 0x38),
    ("gfx1033", 0x39),
    ("gfx1034", 0x3e),
    ("gfx1035", 0x3d),
    ("gfx1036", 0x45),
    ("gfx1100", 0x41),
    ("gfx1101", 0x46),
    ("gfx1102", 0x47),
    ("gfx1103", 0x44),
    ("gfx1150", 0x43),
    ("gfx1151", 0x4a),
    ("gfx1152", 0x55),
    ("gfx1153", 0x58),
    ("gfx1200", 0x48),
    ("gfx1201", 0x4e),
];

impl Gpu {
    /// Its name in LLVM.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// Its family.
    pub fn generation(self) -> Generation {
        match &self.0[..5] {
            "gfx10" => Generation::Rdna2,
            "gfx11" => Generation::Rdna3,
            _ => Generation::Rdna4,
        }
    }

    pub(crate) fn of_elf_flags(flags: u32) -> Option<Self> {
        KNOWN.iter().find(|known| known.1 == flags & 0xff).map(|known| Self(known.0))
    }
}

/// gfx1100.
impl Default for Gpu {
    fn default() -> Self {
        Self("gfx1100")
    }
}

impl FromStr for Gpu {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = KNOWN.iter().find(|known| known.0 == name);
        known.map(|known| Self(known.0)).ok_or_else(|| Error::Gpu(name.into()))
    }
}
