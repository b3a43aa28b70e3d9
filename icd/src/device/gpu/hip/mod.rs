//! AMD's runtime: ROCm's library `libamdhip64`, which is loaded when a GPU is first asked for.
//!
//! It has no texture objects here, and no graphs: each link is launched by itself.
#![allow(unsafe_code, reason = "this module is the boundary to HIP")]

mod calls;

use super::library::{self, Library, Plain};
use super::runtime::{self, Facts, Runtime};
use crate::config::refuse;
use crate::error::{Error, Result};
use calls::{Hip, api};
use hip_api::{hipDeviceProp_t, hipUUID};
use llpc::{Target, amdgpu};
use std::ffi::CStr;
use std::sync::Arc;

const VENDOR: u32 = 0x1002;

/// RDNA 2. Older GPUs compile, but no emulator has run their code.
const OLDEST_GPU: &str = "gfx1030";

/// What `hipMalloc` promises.
const ALIGNMENT: u64 = 256;

/// The clock that shaders read runs at 100 MHz.
const TICK_NANOSECONDS: u64 = 10;

/// The GPUs that are new enough. There is at least one.
pub fn discover() -> Result<Vec<Box<dyn runtime::Gpu>>> {
    list().map_err(|reason| refuse("LLPC_DEVICE=hip", reason))
}

fn list() -> Result<Vec<Box<dyn runtime::Gpu>>, String> {
    let api = calls::load()?;
    // SAFETY: the calls take a flag and write one number.
    let count = Hip::output(|count| unsafe { (api.hipGetDeviceCount)(count) })
        .and_then(|count| Hip::check(unsafe { (api.hipInit)(0) }).map(|()| count))
        .map_err(|error| format!("no GPU can be used: {}", error.reason()))?;
    library::usable(count, Gpu::new)
}

impl Plain for hipDeviceProp_t {
    const BLANK: Self = Self::ZERO;
}

impl Plain for hipUUID {
    const BLANK: Self = [0; 16];
}

struct Gpu {
    hip: Arc<Hip>,
    facts: Facts,
}

impl Gpu {
    fn new(device: i32) -> Result<Self> {
        // SAFETY: each call writes only its output.
        let (properties, uuid) = unsafe {
            let properties = Hip::output(|into| (api().hipGetDeviceProperties)(into, device))?;
            (properties, Hip::output(|into| (api().hipDeviceGetUuid)(into, device))?)
        };
        Ok(Self { hip: Arc::new(Hip { device }), facts: facts(&properties, uuid)? })
    }
}

fn facts(properties: &hipDeviceProp_t, uuid: hipUUID) -> Result<Facts> {
    let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
    let (name, target) = (text(&properties.name), text(&properties.gcnArchName));
    // Features follow the processor, as in `gfx90a:sramecc+:xnack-`.
    let processor = target.split(':').next().unwrap_or_default();
    let is_new = |gpu: &amdgpu::Gpu| OLDEST_GPU.parse().is_ok_and(|oldest| *gpu >= oldest);
    let gpu = processor.parse().ok().filter(is_new);
    let gpu = gpu
        .ok_or_else(|| Error::usage(format!("{name} is a {processor}, and not of RDNA 2 to 4")))?;
    let settings =
        amdgpu::Settings { gpu, abi: amdgpu::Abi::Hsa, wave_size: Some(32), ..Default::default() };
    let max_workgroup_size = properties.maxThreadsDim.map(i32::unsigned_abs);
    Ok(Facts {
        name: format!("{name}, {gpu}"),
        uuid,
        vendor: VENDOR,
        architecture: u32::from_str_radix(processor.trim_start_matches("gfx"), 16).unwrap_or(0),
        target: Target::Amdgpu(settings),
        assembler: None,
        memory_bytes: properties.totalGlobalMem as u64,
        memory_alignment: ALIGNMENT,
        multiprocessors: Default::default(),
        shows_multiprocessors: false,
        subgroup_sizes: 32..=64,
        max_invocations: properties.maxThreadsPerBlock.unsigned_abs(),
        max_workgroup_size,
        max_workgroup_bytes: properties.sharedMemPerBlock as u32,
        has_workgroup_matrices: false,
        // The threads along each axis are counted in 32 bits.
        max_workgroup_count: [u32::MAX / max_workgroup_size[0].max(1), 65535, 65535],
        fewest_packed_blocks: u64::MAX,
        choose_kernel: |_, _, _| 0,
        gains_from_repeats: false,
        has_graphs: false,
        tick_nanoseconds: TICK_NANOSECONDS,
    })
}

impl runtime::Gpu for Gpu {
    fn facts(&self) -> &Facts {
        &self.facts
    }

    fn open(&self) -> Result<Arc<dyn Runtime>> {
        Ok(library::open(self.hip.clone()))
    }

    fn free_bytes(&self) -> Option<u64> {
        // SAFETY: the call writes two numbers.
        let free = self.hip.make(|free| unsafe { (api().hipMemGetInfo)(free, &mut 0) });
        free.ok().map(|free| free as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rdna_2_to_4_is_taken() {
        let architecture = |target: &str| {
            let mut properties = hipDeviceProp_t::ZERO;
            properties.gcnArchName[..target.len()].copy_from_slice(target.as_bytes());
            facts(&properties, [0; 16]).ok().map(|facts| facts.architecture)
        };
        let targets = ["gfx1031", "gfx1201:xnack-", "gfx1010:xnack-", "gfx90a:sramecc+:xnack-", ""];
        assert_eq!(targets.map(architecture), [Some(0x1031), Some(0x1201), None, None, None]);
    }
}
