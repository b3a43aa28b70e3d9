//! The bound state of a command buffer, and how a dispatch captures it.

use super::{Command, Descriptors, Dispatch, Grid, Place, Recording};
use crate::descriptor::{DescriptorSet, DynamicDescriptor, Form, SetLayout};
use crate::device::LoaderData;
use crate::error::{Error, Result};
use crate::image::rewritable;
use crate::pipeline::{Code, Pipeline, map_in_parallel};
use crate::sync::lock;
use ash::vk;
use llpc::cpu::READ_SLACK;
use llpc::{Resource, ResourceKind};
use smallvec::SmallVec;
use std::mem::take;
use std::sync::{Arc, Mutex};

pub const MAX_SETS: usize = 32;
pub const MAX_PUSH_BYTES: usize = 256;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderData,
    /// How many threads may generate deferred code.
    threads: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    recorder: Recorder,
    /// The code of the first command that failed. Vulkan reports it when recording ends.
    failure: Option<vk::Result>,
    finished: Option<Arc<Recording>>,
}

impl CommandBuffer {
    pub fn new(threads: usize) -> Self {
        Self { loader: LoaderData::default(), threads, state: Mutex::default() }
    }

    pub fn reset(&self) {
        let mut state = lock(&self.state);
        let mut recording =
            take(&mut *state).finished.and_then(Arc::into_inner).unwrap_or_default();
        recording.commands.clear();
        recording.resources.clear();
        recording.data.clear();
        recording.sets.clear();
        state.recorder.recording = recording;
    }

    pub fn record(&self, action: impl FnOnce(&mut Recorder) -> Result) -> Result {
        let mut state = lock(&self.state);
        // If `action` panics, this failure stays.
        let earlier = state.failure.replace(vk::Result::ERROR_UNKNOWN);
        let result = action(&mut state.recorder);
        state.failure = earlier.or(result.as_ref().err().map(|error| error.code));
        result
    }

    pub fn push(&self, command: Command) {
        lock(&self.state).recorder.push(command);
    }

    pub fn end(&self) -> Result {
        let mut state = lock(&self.state);
        if let Some(code) = state.failure {
            return Err(Error::new(code, "a command could not be recorded"));
        }
        let Recorder { mut recording, pending, .. } = take(&mut state.recorder);
        if !pending.is_empty() {
            map_in_parallel(&pending, self.threads, |code| code.finish())
                .into_iter()
                .collect::<Result>()?;
        }
        recording.data.extend([0; READ_SLACK.div_ceil(size_of::<u64>())]);
        state.finished = Some(Arc::new(recording));
        Ok(())
    }

    pub fn recording(&self) -> Result<Arc<Recording>> {
        let finished = lock(&self.state).finished.clone();
        finished.ok_or_else(|| Error::usage("a command buffer has not been recorded to its end"))
    }
}

struct BoundSet {
    set: Arc<DescriptorSet>,
    dynamic_offsets: SmallVec<[u32; 4]>,
    is_pushed: bool,
}

#[derive(Default)]
pub struct Recorder {
    recording: Recording,
    /// The deferred code that the recording needs.
    pending: Vec<Arc<Code>>,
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
        self.recording.sets.push(set.clone());
        self.sets[index as usize] = Some(BoundSet { set, dynamic_offsets, is_pushed: false });
        Ok(())
    }

    /// The set that takes push descriptors. It keeps earlier ones while the layout is the same.
    pub fn pushed_set(&mut self, index: u32, layout: &Arc<SetLayout>) -> Result<&DescriptorSet> {
        let bound = &mut self.sets[index as usize];
        let kept = bound.take().filter(|old| old.is_pushed && old.set.layout.matches(layout));
        let set = match kept {
            Some(old) => old.set,
            None => {
                let set = Arc::new(DescriptorSet::new(layout.clone(), 0)?);
                self.recording.sets.push(set.clone());
                set
            }
        };
        Ok(&bound.insert(BoundSet { set, dynamic_offsets: SmallVec::new(), is_pushed: true }).set)
    }

    pub fn push_constants(&mut self, offset: usize, bytes: &[u8]) {
        let constants: &mut [u8] = bytemuck::cast_slice_mut(&mut self.push_constants);
        constants[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn execute(&mut self, secondary: Arc<Recording>) {
        self.recording.commands.push(Command::Secondary(secondary));
    }

    pub fn dispatch(&mut self, grid: Grid) -> Result {
        let pipeline = self.pipeline.clone().ok_or_else(|| Error::usage("no pipeline is bound"))?;
        pipeline.leave_backlog();
        let code = &pipeline.code;
        if code.is_pending() && !self.pending.iter().any(|listed| Arc::ptr_eq(listed, code)) {
            self.pending.push(code.clone());
        }
        let resources = self.recording.resources.len();
        for resource in &pipeline.code.reflection.resources {
            let descriptors = self.capture(resource).unwrap_or_else(|| unbound(code, resource));
            self.recording.resources.push(descriptors);
        }
        let push_constants = self.capture_push_constants(&pipeline);
        let refresh = self.refresh(&pipeline);
        let dispatch = Dispatch { pipeline, grid, resources, push_constants };
        self.push(Command::Dispatch(dispatch));
        self.recording.commands.extend(refresh);
        Ok(())
    }

    pub fn push(&mut self, command: Command) {
        self.recording.commands.push(command);
    }

    /// The command that decodes any compressed image that the pipeline may write. It reads the
    /// descriptors when it runs, as they may be updated after they are bound.
    fn refresh(&self, pipeline: &Pipeline) -> Option<Command> {
        let resources = pipeline.code.reflection.resources.iter();
        let storage = resources.filter(|resource| resource.kind == ResourceKind::StorageImage);
        let bound = |resource: &Resource| {
            Some((self.sets.get(resource.set as usize)?.as_ref()?.set.clone(), resource.binding))
        };
        let bindings: Vec<_> = storage.filter_map(bound).collect();
        let is_needed = !bindings.is_empty();
        let refresh = move || {
            let views = bindings
                .iter()
                .filter_map(|(set, binding)| Some(set.view_addresses(set.layout.slot(*binding)?)));
            views.for_each(rewritable::refresh);
        };
        is_needed.then(|| Command::Transfer(Box::new(refresh)))
    }

    fn capture_push_constants(&mut self, pipeline: &Pipeline) -> usize {
        let data = &mut self.recording.data;
        let bytes = pipeline.code.reflection.push_constants.as_ref().map_or(0, |block| block.size);
        let words = self.push_constants.into_iter().chain(std::iter::repeat(0));
        let start = data.len();
        data.extend(words.take((bytes as usize).div_ceil(size_of::<u64>())));
        start
    }

    /// Where the descriptors of `resource` will be, if descriptors of its kind are bound.
    fn capture(&mut self, resource: &Resource) -> Option<Descriptors> {
        let bound = self.sets.get(resource.set as usize)?.as_ref()?;
        let slot = bound.set.layout.slot(resource.binding)?;
        let (form, count) = (slot.binding.form(), bound.set.descriptor_count(slot));
        if (form != Form::Image) != resource.kind.is_buffer() {
            return None;
        }
        if form == Form::Inline || (!bound.is_pushed && form != Form::DynamicBuffer) {
            return Some(Descriptors { place: Place::InSet(bound.set.address(slot)), count });
        }
        let data = &mut self.recording.data;
        let start = data.len();
        data.extend(bound.set.contents(slot));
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
