//! NVIDIA's runtime: the driver library `libcuda`, which is loaded when a GPU is first asked for.
#![allow(unsafe_code, reason = "this module is the boundary to CUDA")]

mod code;
mod context;
mod launch;
mod texture;
mod tiled;

use super::library::{self, Library};
use super::runtime::{self, Facts, Runtime};
use crate::config::refuse;
use crate::device::Multiprocessors;
use crate::error::{Error, Result};
use context::Context;
use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute};
use llpc::{Target, nvptx};
use std::ffi::CStr;
use std::sync::Arc;

/// CUDA 12.3, the first with graphs whose kernels start early.
const OLDEST_DRIVER: i32 = 12030;

/// What a texture starts at.
const TEXTURE_ALIGNMENT: u64 = 512;

/// The GPUs that are new enough. There is at least one.
pub fn discover() -> Result<Vec<Box<dyn runtime::Gpu>>> {
    list().map_err(|reason| refuse("LLPC_DEVICE=cuda", reason))
}

fn list() -> Result<Vec<Box<dyn runtime::Gpu>>, String> {
    // SAFETY: the system's library of that name is trusted to be CUDA.
    if !unsafe { sys::is_culib_present() } {
        return Err("libcuda.so.1 was not found: install NVIDIA's driver".into());
    }
    // SAFETY: the call writes one number.
    let version =
        Context::output(|version| unsafe { sys::cuDriverGetVersion(version) }).unwrap_or(0);
    if version < OLDEST_DRIVER {
        return Err("NVIDIA's driver is too old: it needs 545 or later".into());
    }
    // SAFETY: the calls take a flag and write one number.
    let count = Context::check(unsafe { sys::cuInit(0) })
        .and_then(|()| Context::output(|count| unsafe { sys::cuDeviceGetCount(count) }))
        .map_err(|error| format!("no GPU can be used: {}", error.reason()))?;
    library::usable(count, |ordinal| Gpu::new(ordinal, version))
}

struct Gpu {
    device: CUdevice,
    facts: Facts,
}

impl Gpu {
    fn new(ordinal: i32, version: i32) -> Result<Self> {
        let mut name = [0u8; 256];
        // SAFETY: each call writes only its output, and the name's length is passed.
        let (device, uuid, memory_bytes) = unsafe {
            let device = Context::output(|device| sys::cuDeviceGet(device, ordinal))?;
            Context::check(sys::cuDeviceGetName(
                name.as_mut_ptr().cast(),
                name.len() as i32,
                device,
            ))?;
            let uuid = Context::output(|uuid| sys::cuDeviceGetUuid_v2(uuid, device))?;
            (device, uuid, Context::output(|bytes| sys::cuDeviceTotalMem_v2(bytes, device))?)
        };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let get = |attribute| {
            // SAFETY: the call writes one number.
            Context::output(|value| unsafe { sys::cuDeviceGetAttribute(value, attribute, device) })
                .map(i32::unsigned_abs)
        };
        let major = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let settings = nvptx::Settings::for_capability(10 * major + minor).ok_or_else(|| {
            Error::usage(format!("{name} has compute capability {major}.{minor}, and needs 7.0"))
        })?;
        let facts = Facts {
            name: format!("{name}, sm_{major}{minor}"),
            uuid: uuid.bytes.map(|byte| byte as u8),
            vendor: llpc::device::NvidiaDevice::VENDOR,
            architecture: 10 * major + minor,
            target: Target::Nvptx(settings),
            assembler: Some(format!("CUDA {version} for sm_{major}{minor}")),
            memory_bytes: memory_bytes as u64,
            memory_alignment: TEXTURE_ALIGNMENT,
            multiprocessors: Multiprocessors {
                count: get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                subgroups_each: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?
                    / nvptx::WARP_SIZE,
            },
            shows_multiprocessors: true,
            subgroup_sizes: nvptx::WARP_SIZE..=nvptx::WARP_SIZE,
            max_invocations: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_workgroup_size: [
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            max_workgroup_bytes: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?,
            max_workgroup_count: [i32::MAX as u32, 65535, 65535],
            has_workgroup_matrices: (major, minor) == (9, 0),
            fewest_packed_blocks: nvptx::FEWEST_PACKED_BLOCKS,
            choose_kernel: nvptx::choose_kernel,
            gains_from_repeats: true,
            has_graphs: true,
            tick_nanoseconds: 1,
        };
        Ok(Self { device, facts })
    }
}

impl runtime::Gpu for Gpu {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn open(&self) -> Result<Arc<dyn Runtime>> {
        Context::retain(self.device).map(library::open)
    }

    fn free_bytes(&self) -> Option<u64> {
        let (context, mut total) = (Context::if_active(self.device)?, 0);
        // SAFETY: the call writes two numbers.
        let free = context.make(|free| unsafe { sys::cuMemGetInfo_v2(free, &mut total) });
        free.ok().map(|free| free as u64)
    }
}
