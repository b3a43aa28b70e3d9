//! The bound state of a command buffer, and how a dispatch captures it.

use super::exclusive::Exclusive;
use super::spares::Spares;
use super::{Command, Descriptors, Dispatch, Grid, Place, Recording, Resources, Shared};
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
            state.failure = None;
            state.recorder.restart(finished);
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

    #[inline]
    pub fn push(&self, command: Command) {
        self.state.with(|state| state.recorder.push(command));
    }

    pub fn end(&self) -> Result {
        let (recording, pending) = self.state.with(|state| match state.failure {
            Some(code) => Err(Error::new(code, "a command could not be recorded")),
            None => Ok(state.recorder.finish()),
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

/// The first dispatch takes over the reference, since a change of its count waits for all stores.
enum BoundPipeline {
    Unused(Arc<Pipeline>),
    /// That of the dispatch at this index of [`Recording::commands`].
    OfCommand(usize),
}

struct BoundSet {
    /// Its index in [`Recording::sets`].
    set: u32,
    /// In [`Bound::dynamic_offsets`], if it has any.
    first_offset: Option<u32>,
    is_pushed: bool,
}

#[derive(Default)]
pub struct Recorder {
    recording: Recording,
    /// The deferred code that the recording needs.
    pending: Vec<(Arc<Code>, Work)>,
    bound: Bound,
    spare_pipelines: Spares<Pipeline>,
    spare_sets: Spares<DescriptorSet>,
}

#[derive(Default)]
struct Bound {
    pipeline: Option<BoundPipeline>,
    sets: [Option<BoundSet>; MAX_SETS],
    dynamic_offsets: Vec<u32>,
    push_constants: [u64; MAX_PUSH_BYTES / size_of::<u64>()],
}

impl Recorder {
    /// Starts anew, with the vectors and the references of `finished` or of what it had begun.
    fn restart(&mut self, finished: Option<Recording>) {
        (self.bound, self.pending) = Default::default();
        if let Some(finished) = finished {
            self.recording = finished;
        }
        let Recording { commands, resources, data, sets, views } = &mut self.recording;
        self.spare_pipelines.extend(commands.drain(..).filter_map(|command| match command {
            Command::Dispatch(dispatch) => Some(dispatch.pipeline.0),
            _ => None,
        }));
        self.spare_sets.extend(sets.drain(..).map(|set| set.0));
        resources.clear();
        data.clear();
        views.clear();
    }

    fn finish(&mut self) -> (Recording, Vec<(Arc<Code>, Work)>) {
        self.bound = Bound::default();
        self.spare_pipelines.clear();
        self.spare_sets.clear();
        (take(&mut self.recording), take(&mut self.pending))
    }

    /// `share` gives a new reference to the pipeline.
    pub fn bind_pipeline(&mut self, pipeline: &Pipeline, share: impl FnOnce() -> Arc<Pipeline>) {
        self.bound.pipeline =
            Some(BoundPipeline::Unused(self.spare_pipelines.take(pipeline, share)));
    }

    /// Binds `set`, which takes its dynamic offsets from the front of `offsets`.
    pub fn bind_set(
        &mut self,
        index: u32,
        set: &DescriptorSet,
        share: impl FnOnce() -> Arc<DescriptorSet>,
        offsets: &mut &[u32],
    ) -> Result {
        let set = self.spare_sets.take(set, share);
        let own = offsets.split_off(..set.layout.dynamic_count);
        self.put_set(index, set, own.ok_or_else(|| Error::usage("too few dynamic offsets"))?, false)
    }

    /// It takes the turn of a spare, or those would pile up in a recording that never ends.
    fn put_new_set(&mut self, index: u32, set: DescriptorSet, is_pushed: bool) -> Result {
        let set = Arc::new(set);
        let set = self.spare_sets.take(&set, || set.clone());
        self.put_set(index, set, &[], is_pushed)
    }

    fn put_set(
        &mut self,
        index: u32,
        set: Arc<DescriptorSet>,
        dynamic_offsets: &[u32],
        is_pushed: bool,
    ) -> Result {
        let beyond = || Error::usage(format!("set {index} is past the limit of {MAX_SETS} sets"));
        let bound = self.bound.sets.get_mut(index as usize).ok_or_else(beyond)?;
        let (sets, all) = (&mut self.recording.sets, &mut self.bound.dynamic_offsets);
        let first_offset = (!dynamic_offsets.is_empty()).then_some(all.len() as u32);
        *bound = Some(BoundSet { set: sets.len() as u32, first_offset, is_pushed });
        all.extend_from_slice(dynamic_offsets);
        sets.push(Shared(set));
        Ok(())
    }

    /// The set that takes push descriptors. It keeps earlier ones while the layout is the same.
    pub fn pushed_set(&mut self, index: u32, layout: &Arc<SetLayout>) -> Result<&DescriptorSet> {
        let old = self
            .bound
            .sets
            .get(index as usize)
            .and_then(Option::as_ref)
            .filter(|old| old.is_pushed);
        let kept = old
            .map(|old| old.set as usize)
            .filter(|&set| self.recording.sets[set].layout.matches(layout));
        let position = kept.unwrap_or(self.recording.sets.len());
        if kept.is_none() {
            let set = DescriptorSet::new(layout.clone(), 0)?;
            self.put_new_set(index, set, true)?;
        }
        Ok(&self.recording.sets[position])
    }

    pub fn push_constants(&mut self, offset: usize, bytes: &[u8]) -> Result {
        let constants: &mut [u8] = bytemuck::cast_slice_mut(&mut self.bound.push_constants);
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
        let pipeline = self.take_pipeline().ok_or_else(|| Error::usage("no pipeline is bound"))?;
        pipeline.leave_backlog();
        if pipeline.code.is_pending() {
            self.note_pending(&pipeline.code, grid);
        }
        let resources = match pipeline.only_set.and_then(|set| self.bound.sets.get(set as usize)) {
            Some(Some(bound)) if !bound.is_pushed && bound.first_offset.is_none() => {
                Resources::InSet(bound.set)
            }
            _ => self.list_resources(&pipeline.code),
        };
        let push_constants = self.capture_push_constants(&pipeline);
        let pipeline = Shared(pipeline);
        self.push(Command::Dispatch(Dispatch { pipeline, grid, resources, push_constants }));
        Ok(())
    }

    /// The bound pipeline, for the command that comes next.
    fn take_pipeline(&mut self) -> Option<Arc<Pipeline>> {
        let commands = &self.recording.commands;
        let pipeline = match take(&mut self.bound.pipeline)? {
            BoundPipeline::Unused(pipeline) => pipeline,
            BoundPipeline::OfCommand(index) => match &commands[index] {
                Command::Dispatch(Dispatch { pipeline, .. }) => {
                    self.spare_pipelines.take(pipeline, || pipeline.0.clone())
                }
                _ => unreachable!("only a dispatch takes the pipeline"),
            },
        };
        self.bound.pipeline = Some(BoundPipeline::OfCommand(commands.len()));
        Some(pipeline)
    }

    fn list_resources(&mut self, code: &Code) -> Resources {
        let first = self.recording.resources.len();
        for resource in &code.reflection.resources {
            let descriptors =
                self.capture(resource).unwrap_or_else(|| Descriptors::unbound(code, resource));
            self.recording.resources.push(descriptors);
        }
        Resources::Listed(first)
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
        let bound =
            (self.bound.pipeline.take(), self.bound.sets[0].take(), self.bound.push_constants);
        self.bind_pipeline(&pipeline, || pipeline.clone());
        self.put_new_set(0, set, false)?;
        self.push_constants(0, push_constants)?;
        self.dispatch(Grid::Direct { base: [0; 3], count })?;
        (self.bound.pipeline, self.bound.sets[0], self.bound.push_constants) = bound;
        Ok(())
    }

    /// Keeps a view or a sampler of the driver's own for as long as the recording.
    pub fn keep(&mut self, view: View) -> Description {
        let description = view.0.description();
        self.recording.views.push(Shared(Arc::new(view)));
        description
    }

    #[inline]
    pub fn push(&mut self, command: Command) {
        self.recording.commands.push(command);
    }

    fn capture_push_constants(&mut self, pipeline: &Pipeline) -> usize {
        let data = &mut self.recording.data;
        let (start, words) = (data.len(), pipeline.code.push_bytes().div_ceil(size_of::<u64>()));
        data.extend(self.bound.push_constants.iter().take(words));
        data.resize(start + words, 0);
        start
    }

    /// Where the descriptors of `resource` will be, if descriptors of its kind are bound.
    fn capture(&mut self, resource: &Resource) -> Option<Descriptors> {
        let bound = self.bound.sets.get(resource.set as usize)?.as_ref()?;
        let set = &self.recording.sets[bound.set as usize];
        let (slot, form) = set.layout.slot_for(resource)?;
        if form == Form::Inline || (!bound.is_pushed && form != Form::DynamicBuffer) {
            return self.recording.find_in_set(bound.set, resource);
        }
        let data = &mut self.recording.data;
        let start = data.len();
        data.extend(set.contents(slot, form));
        if form == Form::DynamicBuffer {
            let buffers: &mut [DynamicDescriptor] = bytemuck::cast_slice_mut(&mut data[start..]);
            let offsets =
                &self.bound.dynamic_offsets[bound.first_offset? as usize + slot.first_dynamic..];
            for (buffer, &offset) in buffers.iter_mut().zip(offsets) {
                *buffer = bytemuck::cast(buffer.resolve(offset));
            }
        }
        Some(Descriptors { place: Place::Recorded(start), count: set.descriptor_count(slot) })
    }
}
