//! The choices of a compilation that no shader and no target makes.

use super::Bound;
use serde::Serialize;

/// Choices that apply to every target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Options {
    /// Out-of-range buffer reads give zero and writes are dropped, as `robustBufferAccess2` asks.
    /// Null buffer descriptors need it too. Images and texel buffers are always robust.
    pub robust_buffer_access: bool,
    /// CPU code keeps each index into an array of descriptors below the count that its
    /// [`Dispatch`](crate::cpu::Dispatch) gives. The other targets ignore this.
    pub robust_descriptor_indices: bool,
    /// A promise that no resource which the shader writes overlaps another, as if each were
    /// `Restrict`. Loads may then move across stores.
    pub disjoint_resources: bool,
    /// A kernel adds a base from its parameter to each workgroup's id, as `vkCmdDispatchBase` needs.
    /// Only the first kernel of a [`Launch`](crate::Launch) may get one. CPU code always takes it.
    pub dispatch_base: bool,
    /// From `sm_90` on, PTX may be launched before the kernel ahead of it has ended, and waits for
    /// that kernel itself. See [`Order`](crate::Order).
    pub early_launch: bool,
    /// A kernel takes a copy of each lone image's descriptor in its parameter, where reading it costs
    /// nothing. See [`Launch::image_offsets`](crate::Launch::image_offsets).
    pub images_in_parameter: bool,
    /// PTX may keep private arrays in shared memory, beyond what its statistics count. That is up to
    /// several times as fast under CUDA, but can be slower under `VK_NVX_binary_import`.
    pub arrays_in_shared_memory: bool,
    /// A block of PTX may run workgroups that are neighbours along y. The host must then size launches with
    /// [`KernelShape::grid`](crate::KernelShape::grid).
    pub merge_along_y: bool,
    /// PTX has just one of the kernels that its [`Launch`](crate::Launch) lists, which is much quicker
    /// to compile. [`Bound::kernel`] says which.
    pub one_kernel: bool,
    /// The subgroup size that the shader must see. `None` is the target's default.
    pub subgroup_size: Option<u32>,
    /// Replaces the workgroup size that the module declares.
    pub workgroup_size: Option<[u32; 3]>,
    /// What every dispatch will have bound. Targets that sample in software use it.
    pub bound: Bound,
    /// A shader that would gain from [`bound`](Self::bound) is only checked. Its result has no code,
    /// and [names](crate::Compiled::awaited) what to list when it is compiled again.
    pub await_bound: bool,
    /// How much compile time to spend on faster code.
    pub optimization: Optimization,
    /// CPU code takes the forms that only NVIDIA's otherwise has: several invocations in a thread,
    /// and subgroups that reconverge by ballots. It is slow, and tests those forms without a GPU.
    pub coarse: bool,
    /// The form of [`Compiled::code`](crate::Compiled::code).
    pub emit: Emit,
    /// Carries the module's source lines into the code.
    pub line_tables: bool,
    /// Runs LLVM's verifier after each pass. Debug builds always do.
    pub verify: bool,
    /// Passes after which the IR goes into [`Compiled::dumps`](crate::Compiled::dumps).
    /// `all` names every pass.
    pub dump_after: Vec<String>,
}

impl Options {
    /// Sets [`workgroup_size`](Self::workgroup_size) as LLPC does: all zeros change nothing, and
    /// otherwise a zero counts as 1.
    pub fn override_workgroup_size(&mut self, size: [u32; 3]) {
        if size != [0; 3] {
            self.workgroup_size = Some(size.map(|length| length.max(1)));
        }
    }
}

/// How much compile time to spend on faster code. Results are the same bits at every level, but
/// on AMD, where floats that are not `precise` fuse and fold as the level finds them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Optimization {
    /// As little as possible.
    Quick,
    /// What it takes.
    #[default]
    Full,
}

/// The form of the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Emit {
    /// What the device loads: an ELF, PTX text or SPIR-V.
    #[default]
    Binary,
    /// Assembly text.
    Assembly,
    /// LLVM IR text, as the code generator would get it.
    LlvmIr,
    /// The same as bitcode.
    LlvmBitcode,
}
