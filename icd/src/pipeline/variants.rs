//! Code for what a dispatch has [bound](Bound), compiled when a dispatch first needs it.

use super::code::Loaded;
use crate::device::Device;
use crate::error::Result;
use crate::instance::LogicalDevice;
use crate::sync::lock;
use llpc::cache::{DiskCache, Key};
use llpc::{Awaited, Bound, ComputePipeline};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock};

/// A pipeline that meets more combinations than this runs the rest with code that promises nothing.
const MOST_VARIANTS: usize = 16;

type Slot = Arc<OnceLock<Result<Arc<Loaded>>>>;

pub struct Variants {
    /// The resources that a [`Bound`] should list.
    pub awaited: Awaited,
    /// The pipeline's own, under which the log and the profile show every variant.
    key: Key,
    spirv: Vec<u8>,
    entry_point: Option<String>,
    /// The rest of the description.
    rest: ComputePipeline<'static>,
    device: Arc<dyn Device>,
    disk: Option<DiskCache>,
    slots: Mutex<FxHashMap<Bound, Slot>>,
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
            slots: Mutex::default(),
        }
    }

    /// Code that is right for `bound`. Only the first call for it compiles; others wait for that.
    pub fn get(&self, bound: &Bound) -> Result<Arc<Loaded>> {
        let Some(slot) = self.slot(bound) else { return self.get(&Bound::default()) };
        let outcome = slot.get_or_init(|| self.compile(bound).map(Arc::new));
        outcome.clone().map_err(|error| error.in_pipeline(self.key))
    }

    /// `None` if there is no room for another variant.
    fn slot(&self, bound: &Bound) -> Option<Slot> {
        let mut slots = lock(&self.slots);
        if let Some(slot) = slots.get(bound) {
            return Some(slot.clone());
        }
        let has_room = slots.len() < MOST_VARIANTS || *bound == Bound::default();
        has_room.then(|| slots.entry(bound.clone()).or_default().clone())
    }

    fn compile(&self, bound: &Bound) -> Result<Loaded> {
        let (spirv, entry_point) = (&self.spirv[..], self.entry_point.as_deref());
        let mut description = ComputePipeline { spirv, entry_point, ..self.rest.clone() };
        description.options.bound = bound.clone();
        let compiled = super::load_or_compile_as(self.key, &description, self.disk.as_ref())?;
        Loaded::new(self.key, &compiled, &*self.device)
    }

    /// Frees the working memory of those that have run.
    pub fn release_scratch(&self) {
        for slot in lock(&self.slots).values() {
            slot.get().into_iter().flatten().for_each(|loaded| loaded.program.release_scratch());
        }
    }
}
