//! Command buffers: a [`CommandBuffer`] turns calls into a [`Recording`], which a device runs.
//!
//! Bound state is resolved while recording, so each command stands alone. Commands are plain data
//! that can be compared and hashed. A dispatch's arguments lie apart from it, so two recordings of
//! the same work on other descriptors and push constants have equal [`Recording::commands`].

mod exclusive;
mod record;
mod shared;
mod spares;
mod transfer;

pub use record::{CommandBuffer, MAX_PUSH_BYTES, MAX_SETS, Recorder};
pub use shared::Shared;
pub use transfer::{BufferTexels, ImageCorner, ImageTransfer};

use crate::descriptor::DescriptorSet;
use crate::image::View;
use crate::memory::Span;
use crate::pipeline::{Code, Pipeline};
use crate::query::{QueryPool, Results};
use crate::sync::Event;
use llpc::Resource;
use std::ops::Range;

/// Only barriers order dispatches and transfers. Commands on events and queries take effect after
/// all that comes before them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Command {
    Dispatch(Dispatch),
    /// All earlier work ends, and its writes are visible, before any later work starts.
    Barrier,
    Copy {
        from: Span,
        into: Span,
    },
    /// `into` holds whole words.
    Fill {
        into: Span,
        word: u32,
    },
    /// Writes the bytes that start at this index of [`Recording::data`].
    Update {
        into: Span,
        data: usize,
    },
    Image(Box<ImageTransfer>),
    SetEvent(Shared<Event>),
    ResetEvent(Shared<Event>),
    /// What follows starts after the event is set. The wait's barrier is the next command.
    WaitEvent(Shared<Event>),
    ResetQueries(Shared<QueryPool>, Range<u32>),
    /// Starts to count invocations.
    BeginQuery,
    EndQuery(Shared<QueryPool>, u32),
    /// Notes the time in nanoseconds.
    Timestamp(Shared<QueryPool>, u32),
    CopyQueries(Shared<QueryPool>, Results, Span),
    Secondary(Shared<Recording>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub pipeline: Shared<Pipeline>,
    pub grid: Grid,
    pub resources: Resources,
    /// Where its push constants start in [`Recording::data`].
    pub push_constants: usize,
}

/// Where a dispatch has the descriptors of its resources.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Resources {
    /// All lie in this one of [`Recording::sets`]. Finding them is left to the queue's thread, as the
    /// application's is the one that programs with many small dispatches wait for.
    InSet(u32),
    /// They start at this index of [`Recording::resources`], in the order of the reflection.
    Listed(usize),
}

impl Dispatch {
    /// Its resources, each with what `recording` binds to it.
    pub fn bound<'a>(
        &'a self,
        recording: &'a Recording,
    ) -> impl Iterator<Item = (&'a Resource, Descriptors)> {
        let code = &self.pipeline.code;
        code.reflection.resources.iter().enumerate().map(
            #[inline(always)]
            move |(index, resource)| {
                let descriptors = match self.resources {
                    Resources::Listed(first) => recording.resources[first + index],
                    Resources::InSet(set) => recording
                        .find_in_set(set, resource)
                        .unwrap_or_else(|| Descriptors::unbound(code, resource)),
                };
                (resource, descriptors)
            },
        )
    }

    /// Its push constants, which `recording` holds.
    pub fn push_words<'a>(&self, recording: &'a Recording) -> &'a [u32] {
        let words = self.pipeline.code.push_bytes().div_ceil(size_of::<u32>());
        &bytemuck::cast_slice(&recording.data[self.push_constants..])[..words]
    }
}

/// The workgroups of a dispatch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Grid {
    Direct {
        base: [u32; 3],
        count: [u32; 3],
    },
    /// The three counts, to be read when the dispatch starts.
    Indirect(Span),
}

impl Grid {
    /// The workgroups in a grid with these counts.
    pub fn total(count: [u32; 3]) -> u64 {
        count.into_iter().map(u64::from).fold(1, u64::saturating_mul)
    }
}

/// The descriptors that are bound for one resource. There may be none, or fewer than the shader
/// declares, and the device then makes up the rest with null ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Descriptors {
    pub place: Place,
    pub count: u32,
}

impl Descriptors {
    /// None, for a resource that the shader may never reach.
    #[inline(always)]
    fn unbound(code: &Code, Resource { set, binding, kind, .. }: &Resource) -> Self {
        let key = code.key;
        log::warn!("pipeline {key:.8}: a dispatch has no {kind:?} at set {set}, binding {binding}");
        Self { place: Place::Recorded(0), count: 0 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// At a byte offset in one of [`Recording::sets`], where they may change until submission.
    InSet { set: u32, offset: usize },
    /// At this index of [`Recording::data`]: pushed, or given a dynamic offset.
    Recorded(usize),
}

/// The commands of a command buffer. Dispatches share its vectors, so recording seldom allocates.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Recording {
    pub commands: Vec<Command>,
    pub resources: Vec<Descriptors>,
    pub data: Vec<u64>,
    pub sets: Vec<Shared<DescriptorSet>>,
    /// Those that the driver made for its own dispatches.
    pub views: Vec<Shared<View>>,
}

impl Recording {
    /// `None` unless that one of its sets has descriptors of the resource's kind.
    #[inline(always)]
    fn find_in_set(&self, index: u32, resource: &Resource) -> Option<Descriptors> {
        let set = &self.sets[index as usize];
        let (slot, form) = set.layout.slot_for(resource)?;
        let place = Place::InSet { set: index, offset: set.array(slot, form) };
        Some(Descriptors { place, count: set.descriptor_count(slot) })
    }
}
