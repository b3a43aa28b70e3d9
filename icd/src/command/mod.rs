//! Command buffers: a [`CommandBuffer`] turns calls into a [`Recording`], and an [`Executor`] runs
//! it.
//!
//! Bound state is resolved while recording, so each command stands alone. Barriers leave no
//! command, because each one finishes before the next starts.

mod execute;
mod record;

pub use execute::Executor;
pub use record::{CommandBuffer, MAX_PUSH_BYTES, MAX_SETS};

use crate::descriptor::DescriptorSet;
use crate::memory::Region;
use crate::pipeline::Pipeline;
use crate::query::{QueryPool, Results};
use crate::sync::Event;
use std::ops::Range;
use std::sync::Arc;

pub enum Command {
    Dispatch(Dispatch),
    Copy {
        from: Region,
        into: Region,
    },
    Fill {
        into: Region,
        word: [u8; 4],
    },
    /// Any other transfer, which the queue's thread does alone.
    Transfer(Box<dyn Fn() + Send + Sync>),
    SetEvent(Arc<Event>),
    ResetEvent(Arc<Event>),
    WaitEvent(Arc<Event>),
    ResetQueries(Arc<QueryPool>, Range<u32>),
    BeginQuery,
    EndQuery(Arc<QueryPool>, u32),
    Timestamp(Arc<QueryPool>, u32),
    CopyQueries(Arc<QueryPool>, Results),
    Secondary(Arc<Recording>),
}

pub struct Dispatch {
    pipeline: Arc<Pipeline>,
    grid: Grid,
    /// Where its resources start in [`Recording::resources`].
    resources: usize,
    /// Where its push constants start in [`Recording::data`].
    push_constants: usize,
}

/// The workgroups of a dispatch.
pub enum Grid {
    Direct { base: [u32; 3], count: [u32; 3] },
    Indirect(Region),
}

/// The descriptors that are bound for one resource, which may be fewer than the shader declares.
#[derive(Clone, Copy)]
struct Descriptors {
    place: Place,
    count: u32,
}

#[derive(Clone, Copy)]
enum Place {
    /// At this address in a set.
    InSet(u64),
    /// At this index of [`Recording::data`]: pushed, or given a dynamic offset.
    Recorded(usize),
}

/// The commands of a command buffer. Dispatches share its vectors, so recording seldom allocates.
#[derive(Default)]
pub struct Recording {
    commands: Vec<Command>,
    resources: Vec<Descriptors>,
    data: Vec<u64>,
    /// The sets that `resources` point into, which the application may free too early.
    sets: Vec<Arc<DescriptorSet>>,
}
