//! What a host needs to launch code that is made of kernels, as PTX is.

use serde::{Deserialize, Serialize};

/// The kernels of a module, and the one parameter that each takes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// Each gives the same results. The first has a thread for each invocation and suits every
    /// dispatch. Each later one runs more invocations in a thread.
    pub kernels: Vec<KernelShape>,
    /// The size of the parameter: a slot for each resource, then the push constants.
    pub parameter_bytes: u32,
    /// Where the push constants start in it.
    pub push_constant_offset: u32,
}

/// How one kernel deals out invocations to threads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelShape {
    /// The threads of a block, along x, y and z.
    pub threads: [u32; 3],
    /// The neighbouring workgroups along x that one block runs.
    pub workgroups: u32,
    /// Whether it makes so many fewer loads that it pays even where it does not fill the GPU.
    pub shares_loads: bool,
}

impl KernelShape {
    /// A thread for each invocation.
    pub(crate) fn plain(threads: [u32; 3]) -> Self {
        Self { threads, workgroups: 1, shares_loads: false }
    }

    /// The threads of a block.
    pub fn thread_count(self) -> u32 {
        self.threads.iter().product()
    }

    /// The kernel's name in the code.
    pub fn name(self) -> String {
        let Self { threads: [x, y, z], workgroups, shares_loads } = self;
        format!("main_{x}x{y}x{z}x{workgroups}{}", if shares_loads { "_sharing" } else { "" })
    }
}
