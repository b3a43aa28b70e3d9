//! Compiled CPU code, loaded and ready to run.
#![allow(unsafe_code, reason = "the JIT boundary")]

use crate::{Compiled, Error, Result};
use std::ops::Range;

/// The arguments of one dispatch.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Dispatch {
    /// For each of [`Reflection::resources`](crate::Reflection::resources), in order, the address
    /// of its array of [descriptors](crate::abi).
    pub resources: *const *const u8,
    /// The push constants: at least the size of the shader's block.
    pub push_constants: *const u8,
    /// The number of workgroups along x, y and z.
    pub group_count: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
}

/// The working memory of one thread. It grows to fit, and serves any kernel.
#[derive(Default)]
pub struct Scratch {}

/// A pipeline's code in executable memory, which dropping it frees.
pub struct Kernel {}

impl Kernel {
    /// Loads code that was compiled for [`Target::Cpu`](crate::Target::Cpu).
    pub fn load(_compiled: &Compiled) -> Result<Self> {
        Err(Error::unsupported("the cpu target"))
    }

    /// Runs the workgroups `groups` of a dispatch on this thread. They are numbered from 0 with
    /// x changing fastest. Other threads may run other ranges at the same time.
    ///
    /// # Safety
    /// The pointers of `dispatch`, and the memory that its descriptors name, must be valid for all
    /// that the shader does, and this machine must have the instructions compiled for.
    pub unsafe fn run(&self, _dispatch: &Dispatch, _groups: Range<u64>, _scratch: &mut Scratch) {}
}
