//! What a device provides: properties, memory, code and execution.
//!
//! Nothing outside a device reads or writes its memory, or knows how it lays out an image. Each
//! object that a device makes comes back only to that device, which finds its own type in it
//! through [`Any`].

mod choice;
mod cpu;
mod gpu;
mod habits;
mod host;
mod linear;
mod properties;

pub use choice::{Choices, DeviceKind, choose, discover};
pub use linear::formats::LIMITS as IMAGE_LIMITS;
pub use properties::{Budget, Multiprocessors, Properties};

use crate::command::{ImageTransfer, Recording};
use crate::error::Result;
use crate::memory::{DeviceAddress, MappedAddress, Span};
use crate::pipeline::Optimize;
use crate::queue::{Progress, Step};
use ash::vk;
use llpc::abi::{ImageDescriptor, SamplerDescriptor};
use llpc::{Compiled, Options, Target};
use std::any::Any;
use std::sync::Arc;

/// An object that a device made, in that device's own type.
fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("an object of another device")
}

/// A device that has been found, and can be asked about. Its formats are those of [`linear`] images
/// unless it says otherwise.
pub trait Adapter: Send + Sync {
    fn properties(&self) -> &Properties;

    /// How full one of [`Properties::heaps`] is now.
    fn budget(&self, heap: usize) -> Budget;

    fn image_features(
        &self,
        format: vk::Format,
        tiling: vk::ImageTiling,
    ) -> vk::FormatFeatureFlags2 {
        linear::formats::image_features(format, tiling)
    }

    fn buffer_features(&self, format: vk::Format) -> vk::FormatFeatureFlags2 {
        linear::formats::buffer_features(format)
    }

    /// The limits of such an image, if the device can make one.
    fn image_limits(
        &self,
        info: &vk::PhysicalDeviceImageFormatInfo2<'_>,
    ) -> Option<vk::ImageFormatProperties> {
        linear::formats::image_limits(info)
    }

    fn open(&self) -> Result<Arc<dyn Device>>;
}

/// A device in use, behind one `VkDevice`. Unless it says otherwise, its sets lie in the host's
/// memory, and its views and samplers are those of [`linear`] images.
pub trait Device: Send + Sync {
    /// Memory of one of [`Properties::memory_types`].
    fn allocate(&self, memory_type: usize, bytes: u64) -> Result<Box<dyn Allocation>>;

    /// Lets the device reach the application's own memory, which Vulkan has it keep alive.
    fn import(&self, start: MappedAddress, bytes: u64) -> Result<Box<dyn Allocation>>;

    fn create_image(&self, info: &vk::ImageCreateInfo<'_>) -> Result<Box<dyn Image>>;

    fn create_buffer_view(&self, texels: Span, format: vk::Format) -> Result<Box<dyn Described>> {
        linear::buffer_view(texels, format)
    }

    fn create_sampler(&self, info: &vk::SamplerCreateInfo<'_>) -> Result<Box<dyn Described>> {
        Ok(Box::new(SamplerDescriptor::new(info)))
    }

    /// Does a copy at once, on the caller's thread. A buffer's addresses in it are the application's.
    fn transfer_on_host(&self, transfer: &ImageTransfer) -> Result;

    /// What to compile for. `options` come as the application asks, and may be made stricter.
    fn target(&self, options: &mut Options) -> Target;

    /// Whether the host's cores are free to compile while the device works.
    fn has_idle_host(&self) -> bool;

    /// Whether its executor runs quick code.
    fn optimize(&self) -> Optimize {
        Optimize::Always
    }

    /// Starts the compiler, in the background while a program makes its first buffers and layouts.
    /// A failure costs nothing here, and shows again in the first pipeline.
    fn warm_up(&self);

    fn load(&self, compiled: &Compiled) -> Result<Box<dyn Program>>;

    /// What runs the steps of a queue, and reports to `progress`.
    fn executor(&self, progress: Arc<Progress>) -> Result<Box<dyn Executor>>;
}

/// A block of memory, which is freed when it is dropped.
pub trait Allocation: Send + Sync {
    fn address(&self) -> DeviceAddress;

    /// Where the host sees the block, coherently, if it can.
    fn mapped(&self) -> Option<MappedAddress>;
}

pub trait Image: Any + Send + Sync {
    fn requirements(&self) -> vk::MemoryRequirements;

    /// Is called at most once, with as much memory as the image requires.
    fn bind(&self, memory: Span) -> Result;

    fn subresource_layout(&self, level: u32, layer: u32) -> vk::SubresourceLayout;

    fn create_view(&self, info: &vk::ImageViewCreateInfo<'_>) -> Result<Box<dyn Described>>;
}

/// Half of an image descriptor: a view or a sampler, in whatever form the device's code reads.
/// All zeros is null.
pub type Description = [u32; size_of::<ImageDescriptor>() / 2 / size_of::<u32>()];

/// An image view, a buffer view or a sampler.
pub trait Described: Send + Sync {
    fn description(&self) -> Description;
}

/// A pipeline's code, ready to run.
pub trait Program: Any + Send + Sync {
    /// Frees the working memory of a destroyed pipeline. Recordings and caches may keep the program
    /// itself for much longer, and another pipeline may still run it.
    fn release_scratch(&self);

    /// What it was loaded from, with the machine code that a vendor's assembler has made of that.
    fn assembled(&self) -> Option<&Compiled> {
        None
    }
}

/// The device's end of a queue. Dropping it waits for the work that it has started.
pub trait Executor: Send {
    /// Starts a step, in the order of submission, on the queue's own thread.
    ///
    /// The step need not be over when this returns. Work may overlap as far as barriers and waits
    /// allow, and a signal is [raised](Progress::raise) once all before it is over. An error loses
    /// the device; one that shows later goes to [`Progress::lose`].
    fn start(&mut self, step: Step) -> Result;

    /// Runs a whole recording if that is quicker than waking a thread, and says whether it has. This
    /// is asked on the application's thread, and only when all earlier work is over.
    fn finish_at_once(&mut self, _: &Recording) -> Result<bool> {
        Ok(false)
    }
}
