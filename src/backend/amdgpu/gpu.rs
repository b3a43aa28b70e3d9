//! The AMD GPUs that we compile for, and how they differ.

use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// An AMD GPU that runs Vulkan, from gfx9 to gfx12.
///
/// It parses from a name or from amdllpc's `major.minor.stepping`, where missing parts are 0:
///
/// ```
/// use llpc::amdgpu::Gpu;
///
/// assert_eq!("11.0".parse::<Gpu>()?, "gfx1100".parse()?);
/// assert_eq!("9.0.c".parse::<Gpu>()?.to_string(), "gfx90c");
/// assert!("gfx123".parse::<Gpu>().is_err());
/// # Ok::<(), llpc::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Gpu(u16);

/// Each GPU's name, read as a hexadecimal number.
const KNOWN: &[u16] = &[
    0x900, 0x902, 0x904, 0x906, 0x909, 0x90c, 0x1010, 0x1011, 0x1012, 0x1013, 0x1030, 0x1031,
    0x1032, 0x1033, 0x1034, 0x1035, 0x1036, 0x1100, 0x1101, 0x1102, 0x1103, 0x1150, 0x1151, 0x1152,
    0x1153, 0x1200, 0x1201,
];

/// Bits of an instruction's cache policy. gfx12 has a scope in place of the first two.
const GLOBALLY_COHERENT: u32 = 1;
const DEVICE_LEVEL_COHERENT: u32 = 4;
const DEVICE_SCOPE: u32 = 2 << 3;
/// gfx12's hint that only the last level of cache should keep a store.
const KEEP_IN_LAST_CACHE: u32 = 7;

/// A family of GPUs with one instruction set. Other files ask what a GPU can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Generation {
    Gfx9,
    Gfx10_1,
    Gfx10_3,
    Gfx11,
    Gfx12,
}

impl Gpu {
    /// Every GPU that we compile for, oldest first.
    pub fn all() -> impl Iterator<Item = Self> {
        KNOWN.iter().copied().map(Self)
    }

    fn generation(self) -> Generation {
        match self.0 {
            ..0x1000 => Generation::Gfx9,
            0x1000..0x1030 => Generation::Gfx10_1,
            0x1030..0x1100 => Generation::Gfx10_3,
            0x1100..0x1200 => Generation::Gfx11,
            0x1200.. => Generation::Gfx12,
        }
    }

    pub(super) fn has_wave32(self) -> bool {
        self.generation() >= Generation::Gfx10_1
    }

    /// The wave size that amdllpc chooses for large workgroups.
    pub(super) fn default_wave_size(self) -> u32 {
        if self.generation() == Generation::Gfx10_1 { 32 } else { 64 }
    }

    /// Whether PAL sets scratch up for flat instructions though buffer instructions reach it too.
    pub(super) fn opts_into_flat_scratch(self) -> bool {
        self.generation() == Generation::Gfx10_3
    }

    /// Whether `v0` holds all three local ids.
    pub(super) fn packs_local_ids(self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    /// Whether workgroup ids follow the user SGPRs. Otherwise they are in trap registers.
    pub(super) fn passes_workgroup_ids(self) -> bool {
        self.generation() < Generation::Gfx12
    }

    /// Whether DPP moves can cross from one row of 16 lanes to the next.
    pub(super) fn has_dpp_across_rows(self) -> bool {
        self.generation() == Generation::Gfx9
    }

    /// Whether it has DPP's `row_xmask`, and `v_permlanex16` to read the other row of a pair.
    pub(super) fn has_row_exchanges(self) -> bool {
        self.generation() >= Generation::Gfx10_1
    }

    /// Whether a lane can read any other in a wave of 64, and not only those of its own half.
    pub(super) fn permutes_across_halves(self) -> bool {
        !matches!(self.generation(), Generation::Gfx10_1 | Generation::Gfx10_3)
    }

    pub(super) fn has_buffer_atomic_f32_add(self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    pub(super) fn has_buffer_atomic_f32_min_max(self) -> bool {
        self.generation() >= Generation::Gfx10_1
    }

    /// Whether a 1D image lies in memory as a 2D image of one row.
    pub(super) fn widens_1d_images(self) -> bool {
        self.generation() == Generation::Gfx9
    }

    /// The first bit of the last level in dword 3 of an image descriptor.
    pub(super) fn last_level_position(self) -> u32 {
        if self.generation() >= Generation::Gfx12 { 15 } else { 16 }
    }

    /// Dword 3 of a raw buffer's descriptor: an identity swizzle and a 32-bit format. gfx9 checks
    /// the range in any case.
    pub(super) fn raw_buffer_format(self, checks_range: bool) -> u32 {
        let bounds = if checks_range { 3 << 28 } else { 2 << 28 };
        match self.generation() {
            Generation::Gfx9 => 0x0002_7fac,
            Generation::Gfx10_1 | Generation::Gfx10_3 => 0x0101_4fac | bounds,
            Generation::Gfx11 => 0x0001_4fac | bounds,
            Generation::Gfx12 => 0x0201_4fac | bounds,
        }
    }

    /// The cache policy of a load that sees the stores of the whole device.
    pub(super) fn coherent_load_policy(self) -> u32 {
        match self.generation() {
            Generation::Gfx9 | Generation::Gfx11 => GLOBALLY_COHERENT,
            Generation::Gfx10_1 | Generation::Gfx10_3 => GLOBALLY_COHERENT | DEVICE_LEVEL_COHERENT,
            Generation::Gfx12 => DEVICE_SCOPE,
        }
    }

    /// The same for a store or an atomic. Before gfx12 all of them reach the shared cache.
    pub(super) fn coherent_store_policy(self) -> u32 {
        if self.generation() >= Generation::Gfx12 { DEVICE_SCOPE } else { 0 }
    }

    /// Whether waves of 32 start wrongly unless all 16 user SGPRs are filled.
    pub(super) fn has_user_sgpr_bug(self) -> bool {
        matches!(self.0, 0x1100 | 0x1102)
    }

    /// Whether reading an image goes wrong while its descriptor allows compressed writes.
    pub(super) fn has_compressed_read_bug(self) -> bool {
        matches!(self.0, 0x1032 | 0x1033 | 0x1035)
    }

    /// Whether an image instruction ignores a buffer's descriptor only if its type is all zeros.
    pub(super) fn has_descriptor_type_bug(self) -> bool {
        self.generation() == Generation::Gfx10_1
    }

    /// Whether a multisampled image may store each distinct colour once, with a map to its samples.
    pub(super) fn has_fmask(self) -> bool {
        self.generation() < Generation::Gfx11
    }

    pub(super) fn has_byte_dot_product(self) -> bool {
        matches!(self.0, 0x906 | 0x1011 | 0x1012 | 0x1030..)
    }

    /// Whether one factor of such a product may be signed and the other not.
    pub(super) fn has_mixed_sign_dot_product(self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    /// Whether it multiplies matrices in one instruction.
    pub(super) fn has_wmma(self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    /// Whether that needs a copy of the factors in each row of lanes, and a register for each half
    /// that it adds up.
    pub(super) fn has_unpacked_wmma(self) -> bool {
        self.generation() == Generation::Gfx11
    }

    pub(super) fn simds_per_compute_unit(self) -> u32 {
        if self.generation() == Generation::Gfx9 { 4 } else { 2 }
    }

    /// As [`Self::vector_register_file`], unless each wave has all scalar registers to itself.
    pub(super) fn scalar_register_file(self) -> Option<(u32, u32)> {
        (self.generation() == Generation::Gfx9).then_some((800, 16))
    }

    /// The vector registers that the waves of one SIMD unit share, and the step in which a wave
    /// gets them.
    pub(super) fn vector_register_file(self, wave_size: u32) -> (u32, u32) {
        let (total, granule) = match self.generation() {
            Generation::Gfx9 => (512, 8),
            Generation::Gfx10_1 => (1024, 8),
            _ if matches!(self.0, 0x1100 | 0x1101 | 0x1151 | 0x1200..) => (1536, 24),
            _ => (1024, 16),
        };
        (total * 32 / wave_size, granule * 32 / wave_size)
    }

    /// The most waves that one SIMD unit holds.
    pub(super) fn max_waves(self) -> u32 {
        match self.generation() {
            Generation::Gfx9 => 10,
            Generation::Gfx10_1 => 20,
            _ => 16,
        }
    }

    /// The scalar registers that a wave can address.
    pub(super) fn max_sgprs(self) -> u32 {
        if self.generation() == Generation::Gfx9 { 102 } else { 106 }
    }
}

/// What only vertex and fragment shaders depend on.
impl Gpu {
    /// Whether a vertex shader can run as a primitive shader. On gfx1012 that hardware is faulty.
    pub(super) fn has_ngg(self) -> bool {
        self.generation() >= Generation::Gfx10_1 && self.0 != 0x1012
    }

    /// The wave size that amdllpc chooses for a vertex shader.
    pub(super) fn default_vertex_wave_size(self) -> u32 {
        if self.generation() < Generation::Gfx11 { 32 } else { 64 }
    }

    /// Whether varyings travel through memory, and are interpolated in registers. The same GPUs
    /// have no compressed exports and none to nowhere.
    pub(super) fn has_attribute_ring(self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    /// The cache policy of a store to that ring.
    pub(super) fn attribute_store_policy(self) -> u32 {
        match self.generation() {
            Generation::Gfx12 => DEVICE_SCOPE | KEEP_IN_LAST_CACHE,
            _ => GLOBALLY_COHERENT,
        }
    }

    /// The bit of a cache policy that tells LLVM, and only LLVM, that a buffer is swizzled.
    pub(super) fn swizzled_policy(self) -> u32 {
        if self.generation() >= Generation::Gfx12 { 1 << 6 } else { 1 << 3 }
    }

    /// Whether a fragment may start before the stores to that ring are done.
    pub(super) fn has_attribute_order_bug(self) -> bool {
        self.generation() == Generation::Gfx11
    }

    /// Whether a group of primitive shaders has to ask for room for its exports.
    pub(super) fn needs_export_room(self) -> bool {
        self.generation() < Generation::Gfx11
    }

    /// Whether all waves of the group must have started by then.
    pub(super) fn has_allocation_hazard(self) -> bool {
        self.generation() == Generation::Gfx10_1
    }

    /// Whether the hardware still sees a primitive shader as two stages.
    pub(super) fn has_export_stage(self) -> bool {
        self.generation() < Generation::Gfx12
    }

    /// The bits of each of a primitive's three threads in `v0`. One more lies between them.
    pub(super) fn corner_bits(self) -> u32 {
        if self.has_export_stage() { 9 } else { 8 }
    }

    pub(super) fn primitive_id_vgpr(self) -> u32 {
        if self.has_export_stage() { 2 } else { 1 }
    }

    pub(super) fn vertex_id_vgpr(self) -> u32 {
        if self.has_export_stage() { 5 } else { 3 }
    }

    pub(super) fn instance_id_vgpr(self) -> u32 {
        if self.has_export_stage() { 8 } else { 4 }
    }

    /// Whether it lacks the rarer kinds of packed buffer formats, so that the rest have other numbers.
    pub(super) fn has_fewer_buffer_formats(self) -> bool {
        self.generation() >= Generation::Gfx11
    }

    /// Whether a gather can have an offset at any level, and not only at the first.
    pub(super) fn has_all_gathers(self) -> bool {
        self.generation() < Generation::Gfx11
    }

    /// Whether a fragment shader can learn how its triangles were turned.
    pub(super) fn reports_provoking_vertices(self) -> bool {
        self.generation() >= Generation::Gfx10_3
    }

    /// The bits of a vertex's shading rate that double the width and the height, if it has one.
    pub(super) fn shading_rate_shifts(self) -> Option<[u32; 2]> {
        match self.generation() {
            Generation::Gfx9 | Generation::Gfx10_1 => None,
            Generation::Gfx10_3 => Some([2, 4]),
            _ => Some([4, 2]),
        }
    }
}

/// amdllpc's default, gfx1010.
impl Default for Gpu {
    fn default() -> Self {
        Self(0x1010)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "gfx{:x}", self.0)
    }
}

impl FromStr for Gpu {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_ascii_lowercase();
        let is_named = |gpu: &Self| {
            let version = format!("{:x}.{:x}.{:x}", gpu.0 >> 8, gpu.0 >> 4 & 15, gpu.0 & 15);
            let omitted = version.strip_prefix(&text);
            gpu.to_string() == text || matches!(omitted, Some("" | ".0" | ".0.0"))
        };
        Self::all().find(is_named).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|gpu| gpu.to_string()).collect();
            Error::Pipeline(format!("unknown AMD GPU `{text}`; choose from {}", known.join(", ")))
        })
    }
}
