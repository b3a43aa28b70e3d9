//! The instance, its one physical device, and logical devices.

use crate::config::Config;
use crate::error::Result;
use crate::heap::Heap;
use crate::queue::Queue;
use crate::scratch::LargeScratch;
use crate::sync::{Monitor, lock};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::CString;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard};

/// The driver has no registered vendor id. Vulkan keeps values above 16 bits apart from PCI's.
pub const VENDOR_ID: u32 = u32::from_be_bytes(*b"LLPC");
pub const DEVICE_ID: u32 = 1;

/// The first word of a dispatchable object, where the loader keeps its table of functions.
#[repr(transparent)]
pub struct LoaderData(AtomicUsize);

impl Default for LoaderData {
    fn default() -> Self {
        const ICD_LOADER_MAGIC: usize = 0x01CD_C0DE;
        Self(AtomicUsize::new(ICD_LOADER_MAGIC))
    }
}

#[repr(C)]
pub struct Instance {
    loader: LoaderData,
    pub physical_device: Arc<PhysicalDevice>,
}

impl Instance {
    pub fn new(config: Config) -> Self {
        let physical_device = Arc::new(PhysicalDevice { loader: LoaderData::default(), config });
        Self { loader: LoaderData::default(), physical_device }
    }
}

#[repr(C)]
pub struct PhysicalDevice {
    loader: LoaderData,
    pub config: Config,
}

#[repr(C)]
pub struct Device {
    loader: LoaderData,
    pub config: Config,
    /// The names of the core's device functions, and of those of the enabled extensions.
    pub functions: FxHashSet<CString>,
    pub heap: Arc<Heap>,
    pub large_scratch: Arc<LargeScratch>,
    pub monitor: Arc<Monitor>,
    pub queue: Arc<Queue>,
    /// How many live pipelines have never been dispatched.
    pub unused_pipelines: Arc<AtomicUsize>,
}

impl Device {
    pub fn new(config: Config, functions: FxHashSet<CString>) -> Result<Self> {
        let monitor = Arc::new(Monitor::default());
        let queue = Arc::new(Queue::start(monitor.clone(), config.threads)?);
        let unused_pipelines = Arc::default();
        Ok(Self {
            loader: LoaderData::default(),
            config,
            functions,
            heap: Arc::default(),
            large_scratch: Arc::default(),
            monitor,
            queue,
            unused_pipelines,
        })
    }
}

/// The owner of the command buffers or descriptor sets that were allocated from it.
pub struct Pool<T>(Mutex<FxHashMap<usize, Arc<T>>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    pub fn insert(&self, member: Arc<T>) {
        self.members().insert(Arc::as_ptr(&member).addr(), member);
    }

    pub fn remove(&self, address: usize) {
        self.members().remove(&address);
    }

    pub fn clear(&self) {
        self.members().clear();
    }

    pub fn for_each(&self, action: impl Fn(&T)) {
        self.members().values().for_each(|member| action(member));
    }

    fn members(&self) -> MutexGuard<'_, FxHashMap<usize, Arc<T>>> {
        lock(&self.0)
    }
}
