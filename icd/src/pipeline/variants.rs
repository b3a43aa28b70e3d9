//! Code for what a dispatch has [bound](Bound), compiled when a dispatch first needs it.

use super::Background;
use super::allowance::Allowance;
use super::code::Loaded;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::instance::LogicalDevice;
use crate::sync::lock;
use llpc::abi::ImageDescriptor;
use llpc::cache::{DiskCache, Key};
use llpc::{Awaited, Bound, ComputePipeline, Optimization};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// A pipeline that meets more combinations than this runs the rest with code that promises nothing.
const MOST_VARIANTS: usize = 16;

/// An array of descriptors gets code for any state if it is longer than this, which would take too
/// long to read at each dispatch, or has more states, which would take too long to compile.
const LONGEST_DESCRIBED: usize = 4096;
const MOST_STATES: usize = 4;

/// The code for one combination.
#[derive(Default)]
struct Slot {
    full: OnceLock<Result<Arc<Loaded>>>,
    quick: OnceLock<Result<Arc<Loaded>>>,
}

/// Code that the background is compiling. It becomes `None` if that fails.
pub type Pending = Arc<OnceLock<Option<Arc<Loaded>>>>;

pub struct Variants {
    /// The resources that a [`Bound`] should list.
    pub awaited: Awaited,
    pub allowance: Allowance,
    /// The pipeline's own, under which the log and the profile show every variant.
    key: Key,
    spirv: Vec<u8>,
    entry_point: Option<String>,
    /// The rest of the description.
    rest: ComputePipeline<'static>,
    device: Arc<dyn Device>,
    disk: Option<DiskCache>,
    background: Background,
    slots: Mutex<FxHashMap<Bound, Arc<Slot>>>,
}

impl Variants {
    pub fn new(
        key: Key,
        description: &ComputePipeline<'_>,
        awaited: Awaited,
        device: &LogicalDevice,
    ) -> Self {
        let ComputePipeline { spirv, entry_point, specialization, layout, target, mut options } =
            description.clone();
        options.await_bound = false;
        Self {
            awaited,
            allowance: Allowance::new(device.device.optimize()),
            key,
            spirv: spirv.to_vec(),
            entry_point: entry_point.map(str::to_owned),
            rest: ComputePipeline {
                specialization,
                layout,
                options,
                ..ComputePipeline::new(&[], target)
            },
            device: device.device.clone(),
            disk: device.config.disk_cache.clone(),
            background: device.background.clone(),
            slots: Mutex::default(),
        }
    }

    /// For a pipeline that awaits nothing, and has variants only for the dispatches that repeat.
    pub fn for_repeats(
        key: Key,
        description: &ComputePipeline<'_>,
        device: &LogicalDevice,
    ) -> Arc<Self> {
        Arc::new(Self::new(key, description, Awaited::default(), device))
    }

    /// Has code for `bound` compiled, which the caller keeps. Only with `waits` is it there at once.
    pub fn start(self: &Arc<Self>, bound: Bound, waits: bool) -> Pending {
        let (pending, variants) = (Pending::default(), Arc::downgrade(self));
        let filled = pending.clone();
        let compile = move || _ = variants.upgrade().map(|it| it.finish(&filled, || bound));
        if waits {
            compile()
        } else {
            self.background.run(compile)
        }
        pending
    }

    /// Waits for what [`start`](Self::start) gave, or compiles it if no thread has begun to.
    pub fn finish(&self, pending: &Pending, bound: impl FnOnce() -> Bound) -> Option<Arc<Loaded>> {
        let warn = |error: Error| log::warn!("{}", error.in_pipeline(self.key).reason());
        pending.get_or_init(|| self.compile(&bound()).map(Arc::new).map_err(warn).ok()).clone()
    }

    /// Lists the states of what is awaited in `bound`, which keeps its capacity. `images` gives the
    /// descriptors of a resource.
    pub fn describe<I: ExactSizeIterator<Item = ImageDescriptor>>(
        &self,
        images: impl Fn(usize) -> I,
        bound: &mut Bound,
    ) {
        list_states(&self.awaited.views, |at| images(at).map(|it| it.view.state), &mut bound.views);
        list_states(
            &self.awaited.samplers,
            |at| images(at).map(|it| it.sampler.state),
            &mut bound.samplers,
        );
    }

    pub fn is_robust(&self) -> bool {
        self.rest.options.robust_buffer_access
    }

    /// What [`get`](Self::get) compiles for, if it is asked for `bound`.
    pub fn admit(&self, bound: Bound) -> Bound {
        if self.slot(&bound).is_some() { bound } else { Bound::default() }
    }

    /// Code that is right for `bound`. Only the first call for it compiles; others wait for that.
    pub fn get(&self, bound: &Bound) -> Result<Arc<Loaded>> {
        let Some(slot) = self.slot(bound) else { return self.get(&Bound::default()) };
        let outcome = slot.full.get_or_init(|| self.compile(bound).map(Arc::new));
        outcome.clone().map_err(|error| error.in_pipeline(self.key))
    }

    /// The code for `bound` that takes the least time to get.
    pub(super) fn quick(&self, bound: &Bound) -> Result<Arc<Loaded>> {
        let Some(slot) = self.slot(bound) else { return self.quick(&Bound::default()) };
        let compile = || self.compile_quickly(bound).map(Arc::new);
        slot.quick.get_or_init(compile).clone().map_err(|error| error.in_pipeline(self.key))
    }

    /// `None` if there is no room for another variant.
    fn slot(&self, bound: &Bound) -> Option<Arc<Slot>> {
        let mut slots = lock(&self.slots);
        if let Some(slot) = slots.get(bound) {
            return Some(slot.clone());
        }
        let has_room = slots.len() < MOST_VARIANTS || *bound == Bound::default();
        has_room.then(|| slots.entry(bound.clone()).or_default().clone())
    }

    pub(super) fn description(&self, bound: &Bound) -> ComputePipeline<'_> {
        let (spirv, entry_point) = (&self.spirv[..], self.entry_point.as_deref());
        let mut description = ComputePipeline { spirv, entry_point, ..self.rest.clone() };
        description.options.bound = bound.clone();
        description
    }

    fn compile(&self, bound: &Bound) -> Result<Loaded> {
        let (description, disk) = (self.description(bound), self.disk.as_ref());
        let compiled = super::load_or_compile_as(self.key, &description, disk, llpc::compile)?;
        Loaded::new(self.key, &compiled, &*self.device)
    }

    fn compile_quickly(&self, bound: &Bound) -> Result<Loaded> {
        let (mut description, disk) = (self.description(bound), self.disk.as_ref());
        let full = Key::new(&description);
        description.options.optimization = Optimization::Quick;
        let entry = Key::new(&description);
        let generate = || llpc::compile(&description);
        let stored = disk.and_then(|disk| disk.load(&full).or_else(|| disk.load(&entry)));
        let compiled =
            stored.map_or_else(|| super::compile(self.key, &entry, disk, generate), Ok)?;
        Loaded::new(self.key, &compiled, &*self.device)
    }

    /// Frees the working memory of those that have run.
    pub fn release_scratch(&self) {
        for slot in lock(&self.slots).values() {
            let all = [&slot.full, &slot.quick].into_iter().filter_map(OnceLock::get).flatten();
            all.for_each(|loaded| loaded.program.release_scratch());
        }
    }
}

fn list_states<S: Copy + Ord, I: ExactSizeIterator<Item = S>>(
    resources: &[u32],
    states: impl Fn(usize) -> I,
    list: &mut Vec<(u32, S)>,
) {
    list.clear();
    for &resource in resources {
        let (states, start) = (states(resource as usize), list.len());
        for state in (states.len() <= LONGEST_DESCRIBED).then_some(states).into_iter().flatten() {
            if let Err(place) = list[start..].binary_search(&(resource, state)) {
                list.insert(start + place, (resource, state));
            }
        }
        if list.len() - start > MOST_STATES {
            list.truncate(start);
        }
    }
}
