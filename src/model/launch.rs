//! What a host needs to launch code that is made of kernels, as PTX is.

use super::Resource;
use serde::{Deserialize, Serialize};

/// The kernels of a module, and the one parameter that each takes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// Each gives the same results. The first has a block for each workgroup and suits every
    /// dispatch. Each later one runs more invocations in a thread, or more workgroups in a block.
    pub kernels: Vec<KernelShape>,
    /// The index of the only one in the code, under [`Options::one_kernel`](crate::Options::one_kernel).
    pub only_kernel: Option<usize>,
    /// The size of the parameter: a slot for each resource, then the push constants.
    pub parameter_bytes: u32,
    /// Where the push constants start in it.
    pub push_constant_offset: u32,
    /// Where the [`Placement`] lies in it, if the code reads one.
    pub placement_offset: Option<u32>,
    /// Whether the kernels follow an [`Order`], so that they may be launched early.
    pub starts_early: bool,
    /// Where the parameter describes a [log](crate::abi::printf), as a slot does a buffer, if the
    /// shader prints. Zeros drop its messages.
    pub log_offset: Option<u32>,
    /// The resources whose descriptor is copied into the parameter, each with its place there.
    pub image_offsets: Vec<(u32, u32)>,
    /// Where the parameter has a 64-bit handle for each of [`Bound::textures`](crate::Bound::textures).
    pub texture_offset: Option<u32>,
    /// The only number of workgroups that the code is right for, if it was [told](crate::Repeated) one.
    pub workgroups: Option<[u32; 3]>,
    /// The resources that the code may write.
    pub written: Vec<u32>,
    /// Whether it may also write through buffer addresses.
    pub writes_through_addresses: bool,
    /// The workgroup memory that the code needs beyond what it declares, for
    /// `SPV_NV_cooperative_matrix2`. CUDA calls it dynamic shared memory.
    pub added_workgroup_bytes: u32,
}

/// Where a launch stands in its grid, and among other launches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Placement {
    /// The first workgroup, under [`Options::dispatch_base`](crate::Options::dispatch_base).
    pub base: [u32; 3],
    /// Under [`Options::early_launch`](crate::Options::early_launch).
    pub order: Order,
}

/// Whether a kernel that starts early overlaps its neighbours. It always ends after all before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Order {
    /// It runs beside the kernel before it, which must lead. Otherwise it waits for that to end.
    pub follows: bool,
    /// The next kernel is launched as soon as this one may touch memory. Otherwise that happens as
    /// this one ends, which spreads the next one's blocks evenly.
    pub leads: bool,
    /// As `leads`, but even before this one waits, if it has no loop. The next must not follow.
    pub hurries: bool,
}

impl Order {
    /// As the parameter holds it.
    pub fn bits(self) -> u32 {
        u32::from(self.follows) | u32::from(self.leads) << 1 | u32::from(self.hurries) << 2
    }
}

impl Launch {
    /// Whether a resource's slot is its descriptor. Otherwise the slot begins with a table's address.
    #[inline]
    pub fn holds_descriptor(resource: &Resource) -> bool {
        resource.kind.is_buffer() && resource.count == Some(1)
    }

    /// Where the parameter has its [`Order`]'s bits, if the kernels follow one.
    pub fn order_offset(&self) -> Option<u32> {
        self.placement_offset
            .filter(|_| self.starts_early)
            .map(|base| base + size_of::<[u32; 3]>() as u32)
    }

    /// Appends the parameter to `block`. A slot is a descriptor, or holds the address of a table.
    pub fn append_parameter(
        &self,
        slots: &[impl bytemuck::NoUninit],
        push_constants: &[u8],
        Placement { base: [x, y, z], order }: Placement,
        block: &mut Vec<u8>,
    ) {
        let start = block.len();
        block.extend_from_slice(bytemuck::cast_slice(slots));
        block.extend_from_slice(push_constants);
        if let Some(offset) = self.placement_offset {
            block.resize(start + offset as usize, 0);
            block.extend_from_slice(bytemuck::bytes_of(&[x, y, z, order.bits()]));
        }
        block.resize(start + self.parameter_bytes as usize, 0);
    }
}

/// How one kernel deals out invocations to threads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelShape {
    /// The threads of a block, along x, y and z.
    pub threads: [u32; 3],
    /// The neighbouring workgroups that one block runs.
    pub workgroups: u32,
    /// Whether they are neighbours along y and not x, under [`Options::merge_along_y`](crate::Options::merge_along_y).
    pub along_y: bool,
    /// Whether it makes so many fewer loads that it pays even where it does not fill the GPU.
    pub shares_loads: bool,
    /// How many blocks that are neighbours along x may be launched as one, stacked along z.
    pub most_packed: u32,
}

impl KernelShape {
    /// A thread for each invocation.
    pub(crate) fn plain(threads: [u32; 3]) -> Self {
        Self { threads, workgroups: 1, along_y: false, shares_loads: false, most_packed: 1 }
    }

    /// The threads of a block.
    pub fn thread_count(self) -> u32 {
        self.threads.iter().product()
    }

    /// The workgroups of one block, along x, y and z.
    pub(crate) fn merged(self) -> [u32; 3] {
        if self.along_y { [1, self.workgroups, 1] } else { [self.workgroups, 1, 1] }
    }

    /// The threads that run so many workgroups.
    pub(crate) fn threads_for(self, workgroups: [u32; 3]) -> u64 {
        let workgroups = workgroups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        (workgroups / u64::from(self.workgroups)).saturating_mul(self.thread_count().into())
    }

    /// The blocks and their threads for so many workgroups. Blocks are packed as far as that
    /// divides the grid and leaves `fewest_blocks`.
    pub fn grid(self, [x, y, z]: [u32; 3], fewest_blocks: u64) -> [[u32; 3]; 2] {
        let (width, y) = (x / self.merged()[0], y / self.merged()[1]);
        let rows = u64::from(y) * u64::from(z);
        let fits = |&count: &u32| {
            width.is_multiple_of(count)
                && rows.saturating_mul((width / count).into()) >= fewest_blocks
        };
        let count = (2..=self.most_packed).rev().find(fits).unwrap_or(1);
        [[width / count, y, z], [self.threads[0], self.threads[1], self.threads[2] * count]]
    }

    /// The kernel's name in the code.
    pub fn name(self) -> String {
        let Self { threads: [x, y, z], workgroups, shares_loads, .. } = self;
        format!("main_{x}x{y}x{z}x{workgroups}{}", if shares_loads { "_sharing" } else { "" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_packed_as_far_as_they_divide_and_stay_many() {
        let shape = KernelShape { workgroups: 2, most_packed: 8, ..KernelShape::plain([8, 2, 2]) };
        assert_eq!(shape.grid([60, 100, 1], 100), [[5, 100, 1], [8, 2, 12]]);
        assert_eq!(shape.grid([60, 100, 1], 1000), [[10, 100, 1], [8, 2, 6]]);
        assert_eq!(shape.grid([22, 100, 1], 100), [[11, 100, 1], [8, 2, 2]]);
    }
}
