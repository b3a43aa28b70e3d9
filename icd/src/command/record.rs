//! The bound state of a command buffer, and how a dispatch captures it.

use super::exclusive::Exclusive;
use super::{Command, Descriptors, Dispatch, Grid, Place, Recording, Shared};
use crate::descriptor::{DescriptorSet, DynamicDescriptor, Form, SetLayout};
use crate::device::{Description, Device};
use crate::error::{Error, Result};
use crate::image::View;
use crate::instance::{LoaderData, LogicalDevice};
use crate::memory::Span;
use crate::pipeline::{Code, Pipeline, Work, map_in_parallel};
use crate::sync::lock;
use ash::vk;
use llpc::Resource;
use smallvec::SmallVec;
use std::mem::take;
use std::sync::{Arc, Mutex, Weak};

pub const MAX_SETS: usize = 32;
pub const MAX_PUSH_BYTES: usize = 256;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderData,
    pub device: Arc<dyn Device>,
    pub owner: Weak<LogicalDevice>,
    /// How many threads may generate deferred code.
    threads: usize,
    state: Exclusive<State>,
    /// Several threads may submit it at once.
    finished: Mutex<Option<Arc<Recording>>>,
}

#[derive(Default)]
struct State {
    recorder: Recorder,
    /// The code of the first command that failed. Vulkan reports it when recording ends.
    failure: Option<vk::Result>,
}

impl CommandBuffer {
    pub fn new(owner: &Arc<LogicalDevice>) -> Self {
        Self {
            loader: LoaderData::default(),
            device: owner.device.clone(),
            owner: Arc::downgrade(owner),
            threads: owner.config.threads,
            state: Exclusive::default(),
            finished: Mutex::default(),
        }
    }

    pub fn reset(&self) {
        let finished = lock(&self.finished).take().and_then(Arc::into_inner);
        self.state.with(|state| {
            // The vectors keep their capacity, even through a reset that another one follows.
            let mut recording = finished.unwrap_or(take(state).recorder.recording);
            recording.clear();
            state.recorder.recording = recording;
        })
    }

    pub fn record(&self, action: impl FnOnce(&mut Recorder) -> Result) -> Result {
        self.state.with(|state| {
            // If `action` panics, this failure stays.
            let earlier = state.failure.replace(vk::Result::ERROR_UNKNOWN);
            let result = action(&mut state.recorder);
            state.failure = earlier.or(result.as_ref().err().map(|error| error.code));
            result
        })
    }

    pub fn push(&self, command: Command) {
        self.state.with(|state| state.recorder.push(command));
    }

    pub fn end(&self) -> Result {
        let Recorder { recording, pending, .. } = self.state.with(|state| match state.failure {
            Some(code) => Err(Error::new(code, "a command could not be recorded")),
            None => Ok(take(&mut state.recorder)),
        })?;
        if !pending.is_empty() {
            map_in_parallel(&pending, self.threads, |(code, work)| code.prepare(*work))
                .into_iter()
                .collect::<Result>()?;
        }
        *lock(&self.finished) = Some(Arc::new(recording));
        Ok(())
    }

    pub fn recording(&self) -> Result<Arc<Recording>> {
        let finished = lock(&self.finished).clone();
        finished.ok_or_else(|| Error::usage("a command buffer has not been recorded to its end"))
    }
}

struct BoundSet {
    /// Its index in [`Recording::sets`].
    set: u32,
    dynamic_offsets: SmallVec<[u32; 4]>,
    is_pushed: bool,
}

#[derive(Default)]
pub struct Recorder {
    recording: Recording,
    /// The deferred code that the recording needs.
    pending: Vec<(Arc<Code>, Work)>,
    pipeline: Option<Arc<Pipeline>>,
    sets: [Option<BoundSet>; MAX_SETS],
    push_constants: [u64; MAX_PUSH_BYTES / size_of::<u64>()],
}

impl Recorder {
    pub fn bind_pipeline(&mut self, pipeline: Arc<Pipeline>) {
        self.pipeline = Some(pipeline);
    }

    /// Binds `set`, which takes its dynamic offsets from the front of `offsets`.
    pub fn bind_set(
        &mut self,
        index: u32,
        set: Arc<DescriptorSet>,
        offsets: &mut &[u32],
    ) -> Result {
        let own = offsets.split_off(..set.layout.dynamic_count);
        let dynamic_offsets = own.ok_or_else(|| Error::usage("too few dynamic offsets"))?.into();
        self.put_set(index, set, dynamic_offsets, false)
    }

    fn put_set(
        &mut self,
        index: u32,
        set: Arc<DescriptorSet>,
        dynamic_offsets: SmallVec<[u32; 4]>,
        is_pushed: bool,
    ) -> Result {
        let beyond = || Error::usage(format!("set {index} is past the limit of {MAX_SETS} sets"));
        let bound = self.sets.get_mut(index as usize).ok_or_else(beyond)?;
        *bound =
            Some(BoundSet { set: self.recording.sets.len() as u32, dynamic_offsets, is_pushed });
        self.recording.sets.push(Shared(set));
        Ok(())
    }

    /// The set that takes push descriptors. It keeps earlier ones while the layout is the same.
    pub fn pushed_set(
        &mut self,
        device: &dyn Device,
        index: u32,
        layout: &Arc<SetLayout>,
    ) -> Result<&DescriptorSet> {
        let old =
            self.sets.get(index as usize).and_then(Option::as_ref).filter(|old| old.is_pushed);
        let kept = old
            .map(|old| old.set as usize)
            .filter(|&set| self.recording.sets[set].layout.matches(layout));
        let position = kept.unwrap_or(self.recording.sets.len());
        if kept.is_none() {
            let set = DescriptorSet::new(device, layout.clone(), 0)?;
            self.put_set(index, Arc::new(set), SmallVec::new(), true)?;
        }
        Ok(&self.recording.sets[position])
    }

    pub fn push_constants(&mut self, offset: usize, bytes: &[u8]) -> Result {
        let constants: &mut [u8] = bytemuck::cast_slice_mut(&mut self.push_constants);
        let beyond = || Error::usage(format!("push constants end past byte {MAX_PUSH_BYTES}"));
        constants.get_mut(offset..offset + bytes.len()).ok_or_else(beyond)?.copy_from_slice(bytes);
        Ok(())
    }

    /// Records a write of `bytes`, of which `into` has at most as many.
    pub fn update(&mut self, into: Span, bytes: &[u8]) {
        let words = &mut self.recording.data;
        let data = words.len();
        words.resize(data + bytes.len().div_ceil(size_of::<u64>()), 0);
        bytemuck::cast_slice_mut(&mut words[data..])[..bytes.len()].copy_from_slice(bytes);
        self.push(Command::Update { into, data });
    }

    pub fn dispatch(&mut self, grid: Grid) -> Result {
        let pipeline = self.pipeline.clone().ok_or_else(|| Error::usage("no pipeline is bound"))?;
        pipeline.leave_backlog();
        let code = &pipeline.code;
        if code.is_pending() {
            self.note_pending(code, grid);
        }
        let resources = self.recording.resources.len();
        for resource in &pipeline.code.reflection.resources {
            let descriptors = self.capture(resource).unwrap_or_else(|| unbound(code, resource));
            self.recording.resources.push(descriptors);
        }
        let push_constants = self.capture_push_constants(&pipeline);
        let pipeline = Shared(pipeline);
        self.push(Command::Dispatch(Dispatch { pipeline, grid, resources, push_constants }));
        Ok(())
    }

    fn note_pending(&mut self, code: &Arc<Code>, grid: Grid) {
        let groups = match grid {
            Grid::Direct { count, .. } => count,
            Grid::Indirect(_) => [u32::MAX; 3],
        };
        let invocations = code.invocations(groups);
        match self.pending.iter_mut().find(|(listed, _)| Arc::ptr_eq(listed, code)) {
            Some((_, work)) => *work = work.and_dispatch(invocations),
            None => self.pending.push((code.clone(), Work::default().and_dispatch(invocations))),
        }
    }

    /// Records a dispatch of the driver's own, which leaves the application's state as it is.
    pub fn dispatch_aside(
        &mut self,
        pipeline: Arc<Pipeline>,
        set: DescriptorSet,
        push_constants: &[u8],
        count: [u32; 3],
    ) -> Result {
        let bound = (self.pipeline.replace(pipeline), self.sets[0].take(), self.push_constants);
        self.bind_set(0, Arc::new(set), &mut &[][..])?;
        self.push_constants(0, push_constants)?;
        self.dispatch(Grid::Direct { base: [0; 3], count })?;
        (self.pipeline, self.sets[0], self.push_constants) = bound;
        Ok(())
    }

    /// Keeps a view or a sampler of the driver's own for as long as the recording.
    pub fn keep(&mut self, view: View) -> Description {
        let description = view.0.description();
        self.recording.views.push(Shared(Arc::new(view)));
        description
    }

    pub fn push(&mut self, command: Command) {
        self.recording.commands.push(command);
    }

    fn capture_push_constants(&mut self, pipeline: &Pipeline) -> usize {
        let data = &mut self.recording.data;
        let (start, words) = (data.len(), pipeline.code.push_bytes().div_ceil(size_of::<u64>()));
        data.extend(self.push_constants.iter().take(words));
        data.resize(start + words, 0);
        start
    }

    /// Where the descriptors of `resource` will be, if descriptors of its kind are bound.
    fn capture(&mut self, resource: &Resource) -> Option<Descriptors> {
        let bound = self.sets.get(resource.set as usize)?.as_ref()?;
        let set = &self.recording.sets[bound.set as usize];
        let slot = set.layout.slot(resource.binding)?;
        let form = slot.binding.form_for(resource.kind)?;
        let count = set.descriptor_count(slot);
        if form == Form::Inline || (!bound.is_pushed && form != Form::DynamicBuffer) {
            return Some(Descriptors {
                place: Place::InSet { set: bound.set, offset: set.array(slot, form) },
                count,
            });
        }
        let data = &mut self.recording.data;
        let start = data.len();
        data.extend(set.contents(slot, form));
        if form == Form::DynamicBuffer {
            let buffers: &mut [DynamicDescriptor] = bytemuck::cast_slice_mut(&mut data[start..]);
            let offsets = bound.dynamic_offsets.iter().skip(slot.first_dynamic);
            for (buffer, &offset) in buffers.iter_mut().zip(offsets) {
                *buffer = bytemuck::cast(buffer.resolve(offset));
            }
        }
        Some(Descriptors { place: Place::Recorded(start), count })
    }
}

/// No descriptors, for a resource that the shader may never reach.
fn unbound(code: &Code, Resource { set, binding, kind, .. }: &Resource) -> Descriptors {
    log::warn!(
        "pipeline {:.8}: a dispatch has no {kind:?} at set {set}, binding {binding}",
        code.key
    );
    Descriptors { place: Place::Recorded(0), count: 0 }
}
