//! Target environments, and how each program spells them.

use crate::Error;
use std::fmt;

/// A SPIR-V version, and the Vulkan version whose rules apply, if any.
///
/// Parsed from and shown as the names of SPIRV-Tools: `spv1.3`, `vulkan1.2`, `vulkan1.1spv1.4`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Environment {
    vulkan_minor: Option<u8>,
    spirv_minor: u8,
}

const NAMES: [(&str, Environment); 13] = [
    ("spv1.0", Environment::universal(0)),
    ("spv1.1", Environment::universal(1)),
    ("spv1.2", Environment::universal(2)),
    ("spv1.3", Environment::SPIRV_1_3),
    ("spv1.4", Environment::universal(4)),
    ("spv1.5", Environment::universal(5)),
    ("spv1.6", Environment::SPIRV_1_6),
    ("vulkan1.0", Environment::vulkan(0, 0)),
    ("vulkan1.1", Environment::vulkan(1, 3)),
    ("vulkan1.1spv1.4", Environment::vulkan(1, 4)),
    ("vulkan1.2", Environment::vulkan(2, 5)),
    ("vulkan1.3", Environment::VULKAN_1_3),
    ("vulkan1.4", Environment::vulkan(4, 6)),
];

impl Environment {
    /// SPIR-V 1.3 under its universal rules.
    pub const SPIRV_1_3: Self = Self::universal(3);
    /// SPIR-V 1.6 under its universal rules.
    pub const SPIRV_1_6: Self = Self::universal(6);
    /// SPIR-V 1.6 under the rules of Vulkan 1.3.
    pub const VULKAN_1_3: Self = Self::vulkan(3, 6);

    const fn universal(spirv_minor: u8) -> Self {
        Self { vulkan_minor: None, spirv_minor }
    }

    const fn vulkan(vulkan_minor: u8, spirv_minor: u8) -> Self {
        Self { vulkan_minor: Some(vulkan_minor), spirv_minor }
    }

    /// The universal rules of the version in a module's header, if that is a known one.
    pub fn of_module(spirv: &[u8]) -> Option<Self> {
        match *spirv.first_chunk::<8>()? {
            [3, 2, 0x23, 7, 0, minor @ 0..=6, 1, 0] | [7, 0x23, 2, 3, 0, 1, minor @ 0..=6, 0] => {
                Some(Self::universal(minor))
            }
            _ => None,
        }
    }

    /// The environment that the comments of assembly text ask for.
    pub(crate) fn of_assembly(text: &str) -> Option<Self> {
        text.lines().find_map(|line| {
            let (key, value) = line.trim_start().strip_prefix(';')?.split_once(':')?;
            match key.trim() {
                "Version" => format!("spv{}", value.trim()).parse().ok(),
                "target-env" => value.trim().parse().ok(),
                _ => None,
            }
        })
    }

    /// The minor versions of Vulkan and of SPIR-V. glslang always needs both.
    pub(crate) fn minor_versions(self) -> (u8, u8) {
        let oldest_vulkan = match self.spirv_minor {
            0..=2 => 0,
            3 | 4 => 1,
            5 => 2,
            _ => 3,
        };
        (self.vulkan_minor.unwrap_or(oldest_vulkan), self.spirv_minor)
    }
}

impl std::str::FromStr for Environment {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = NAMES.iter().find(|(known, _)| *known == name);
        known.map(|(_, found)| *found).ok_or_else(|| Error::UnknownEnvironment(name.into()))
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _) = NAMES.iter().find(|(_, known)| known == self).ok_or(fmt::Error)?;
        formatter.write_str(name)
    }
}
