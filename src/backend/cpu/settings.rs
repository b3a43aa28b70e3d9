//! Which CPU to compile for.

use serde::Serialize;

/// The smallest subgroup size that a pipeline may require.
pub const MIN_SUBGROUP_SIZE: u32 = 4;
/// The largest subgroup size that a pipeline may require.
pub const MAX_SUBGROUP_SIZE: u32 = 32;
/// The subgroup size of a pipeline that requires none. It is the same at every [`Isa`], so that a
/// program that is right on one machine is right on all.
pub const DEFAULT_SUBGROUP_SIZE: u32 = 32;

/// A level of x86-64 vector instructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Isa {
    /// x86-64-v2: 128-bit vectors.
    Sse42,
    /// x86-64-v3: 256-bit vectors, FMA and F16C.
    Avx2,
    /// x86-64-v4: 512-bit vectors and mask registers.
    Avx512,
    /// The same with VNNI: dot products of bytes.
    Avx512Vnni,
    /// The same with dot products of bfloat16, which cooperative matrices use.
    Avx512Bf16,
    /// The same with counts of bits and permutations of bytes, as from Zen 4 and Sapphire Rapids on.
    Avx512Vbmi,
}

impl Isa {
    /// Every level, lowest first.
    pub const ALL: [Self; 6] = [
        Self::Sse42,
        Self::Avx2,
        Self::Avx512,
        Self::Avx512Vnni,
        Self::Avx512Bf16,
        Self::Avx512Vbmi,
    ];

    /// The highest level that this machine runs.
    pub fn host() -> Self {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        if !has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "movbe") {
            Self::Sse42
        } else if !has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl") {
            Self::Avx2
        } else if !has!("avx512vnni") {
            Self::Avx512
        } else if !has!("avx512bf16") {
            Self::Avx512Vnni
        } else if !has!("avx512vpopcntdq", "avx512bitalg", "avx512vbmi", "avx512vbmi2", "gfni") {
            Self::Avx512Bf16
        } else {
            Self::Avx512Vbmi
        }
    }

    /// The 32-bit lanes of one register.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Sse42 => 4,
            Self::Avx2 => 8,
            Self::Avx512 | Self::Avx512Vnni | Self::Avx512Bf16 | Self::Avx512Vbmi => 16,
        }
    }

    /// LLVM's processor and features. Without the tunings it would take gathers and dot
    /// products apart, and 512-bit vectors in halves.
    pub(super) fn llvm_names(self) -> (&'static str, &'static str) {
        match self {
            Self::Sse42 => ("x86-64-v2", ""),
            Self::Avx2 => ("x86-64-v3", "+fast-gather"),
            Self::Avx512 => ("x86-64-v4", "+fast-gather,-prefer-256-bit"),
            Self::Avx512Vnni => {
                ("x86-64-v4", "+fast-gather,-prefer-256-bit,+avx512vnni,+fast-dpwssd")
            }
            Self::Avx512Bf16 => {
                ("x86-64-v4", "+fast-gather,-prefer-256-bit,+avx512vnni,+fast-dpwssd,+avx512bf16")
            }
            Self::Avx512Vbmi => (
                "x86-64-v4",
                "+fast-gather,-prefer-256-bit,+avx512vnni,+fast-dpwssd,+avx512bf16,\
                 +avx512vpopcntdq,+avx512bitalg,+avx512vbmi,+avx512vbmi2,+gfni",
            ),
        }
    }

    /// The name that tools take, such as `sse4.2` or `avx512-vnni`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sse42 => "sse4.2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Avx512Vnni => "avx512-vnni",
            Self::Avx512Bf16 => "avx512-bf16",
            Self::Avx512Vbmi => "avx512-vbmi",
        }
    }
}

impl std::str::FromStr for Isa {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        Self::ALL.into_iter().find(|isa| isa.name() == name).ok_or_else(|| {
            let [others @ .., last] = Self::ALL.map(Self::name);
            crate::Error::Pipeline(format!("`{name}` is not {} or {last}", others.join(", ")))
        })
    }
}

/// Which CPU to compile for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Settings {
    /// The instructions to use.
    pub isa: Isa,
}

impl Settings {
    /// The best code for this machine.
    pub fn host() -> Self {
        Self { isa: Isa::host() }
    }
}
