//! The instance, its physical devices, and logical devices.

use crate::blit;
use crate::config::Config;
use crate::device::{Adapter, Device, Properties};
use crate::error::Result;
use crate::pipeline::Background;
use crate::queue::{Progress, Queue};
use rustc_hash::FxHashSet;
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

/// The driver has no registered vendor id. Vulkan keeps values above 16 bits apart from PCI's.
pub const VENDOR_ID: u32 = u32::from_be_bytes(*b"LLPC");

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
    pub physical_devices: Vec<Arc<PhysicalDevice>>,
}

impl Instance {
    pub fn new(config: &Config, adapters: Vec<Arc<dyn Adapter>>, version: u32) -> Self {
        let physical = |adapter| {
            Arc::new(PhysicalDevice {
                loader: LoaderData::default(),
                config: config.clone(),
                adapter,
                version,
            })
        };
        Self {
            loader: LoaderData::default(),
            physical_devices: adapters.into_iter().map(physical).collect(),
        }
    }
}

#[repr(C)]
pub struct PhysicalDevice {
    loader: LoaderData,
    pub config: Config,
    pub adapter: Arc<dyn Adapter>,
    /// The highest version of Vulkan that the application has said it will use.
    pub version: u32,
}

/// What the application has asked of a logical device.
pub struct Enabled {
    /// The names of the core's device functions, and of those of the enabled extensions.
    pub functions: FxHashSet<CString>,
    pub robust_buffers: bool,
    pub null_descriptors: bool,
}

#[repr(C)]
pub struct LogicalDevice {
    loader: LoaderData,
    pub config: Config,
    pub properties: Properties,
    pub enabled: Enabled,
    pub queue: Arc<Queue>,
    pub progress: Arc<Progress>,
    pub device: Arc<dyn Device>,
    /// How many live pipelines have never been dispatched.
    pub unused_pipelines: Arc<AtomicUsize>,
    /// For [`crate::pipeline::PipelineCache::avoid_waiting`].
    pub lone_saves: AtomicUsize,
    pub blit_pipelines: blit::Pipelines,
    pub background: Background,
}

impl Drop for LogicalDevice {
    fn drop(&mut self) {
        self.background.close();
    }
}

impl LogicalDevice {
    pub fn new(physical: &PhysicalDevice, enabled: Enabled) -> Result<Self> {
        let spin = physical.adapter.properties().host_spin;
        let (device, progress) = (physical.adapter.open()?, Arc::new(Progress::new(spin)));
        let queue = Queue::start(device.executor(progress.clone())?, progress.clone(), spin)?;
        // The program, the queue and the thread that waits for the device need the other cores.
        let background = Background::new(physical.config.threads.saturating_sub(3).max(1));
        if crate::threads::affordable() > 1 {
            let device = Arc::downgrade(&device);
            background.run(move || _ = device.upgrade().inspect(|device| device.warm_up()));
        }
        Ok(Self {
            loader: LoaderData::default(),
            config: physical.config.clone(),
            properties: physical.adapter.properties().clone(),
            enabled,
            queue: Arc::new(queue),
            progress,
            device,
            unused_pipelines: Arc::default(),
            lone_saves: AtomicUsize::default(),
            blit_pipelines: Default::default(),
            background,
        })
    }
}
