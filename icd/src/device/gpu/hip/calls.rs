//! Finds the library, and names its calls.

use crate::device::gpu::chain::Chain;
use crate::device::gpu::library::{Calls, Kernel, Library};
use crate::error::{Error, Result};
use ash::vk;
use hip_api::*;
use std::ffi::{CStr, OsStr, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::LazyLock;

/// The newest first. ROCm's own packages do not always tell the system's loader of their folder.
const NAMES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so", "libamdhip64.so.5"];

/// The GPU then caches the host's memory as it does its own, so that every atomic works there, which
/// PCIe alone does not offer. That is coherent enough for Vulkan, as each event releases the cache.
const HOST_MEMORY: u32 = hipHostMallocMapped | hipHostMallocNonCoherent;
const IMPORTED_MEMORY: u32 = hipHostRegisterMapped | hipExtHostRegisterCoarseGrained;
const EVENT: u32 = hipEventDisableTiming | hipEventReleaseToSystem;

pub fn load() -> Result<&'static Api, String> {
    static API: LazyLock<Result<Api, String>> = LazyLock::new(|| {
        // SAFETY: a library of such a name, or that the user names, is trusted to be HIP.
        let load = |path: &OsStr| unsafe { Api::load(path) };
        if let Some(path) = crate::config::path("LLPC_HIP_LIBRARY") {
            return load(path.as_ref()).map_err(|error| format!("LLPC_HIP_LIBRARY: {error}"));
        }
        let advice = "libamdhip64.so was not found: install ROCm's HIP, or set LLPC_HIP_LIBRARY";
        let absent = |error: &_| log::info!("{error}");
        NAMES
            .iter()
            .find_map(|name| load(name.as_ref()).inspect_err(absent).ok())
            .ok_or(advice.into())
    });
    API.as_ref().map_err(Clone::clone)
}

pub fn api() -> &'static Api {
    load().expect("a GPU is listed only once the library is loaded")
}

/// HIP, at work on one GPU.
pub struct Hip {
    pub device: i32,
}

fn pointer(address: u64) -> *mut c_void {
    without_provenance_mut(address as usize)
}

impl Library for Hip {
    type Status = hipError_t;
    type Module = ihipModule_t;
    type Function = ihipModuleSymbol_t;
    type Stream = ihipStream_t;
    type Event = ihipEvent_t;

    // SAFETY: each closure only adds flags to a call that is as unsafe as it is, and takes the
    // GPU's addresses for the pointers that HIP has them as.
    const CALLS: Calls<Self> = unsafe {
        Calls {
            allocate: |new, bytes| (api().hipMalloc)(new.cast(), bytes),
            free: |address| (api().hipFree)(pointer(address)),
            allocate_on_host: |new, bytes| (api().hipHostMalloc)(new, bytes, HOST_MEMORY),
            free_on_host: |start| (api().hipHostFree)(start),
            pin: |start, bytes| (api().hipHostRegister)(start, bytes, IMPORTED_MEMORY),
            unpin: |start| (api().hipHostUnregister)(start),
            address_of_pinned: |new, start| (api().hipHostGetDevicePointer)(new.cast(), start, 0),
            load_module: |new, elf| (api().hipModuleLoadData)(new, elf),
            find_function: |new, module, name| (api().hipModuleGetFunction)(new, module, name),
            unload_module: |module| {
                (api().hipDeviceSynchronize)();
                (api().hipModuleUnload)(module)
            },
            create_stream: |new| (api().hipStreamCreateWithFlags)(new, hipStreamNonBlocking),
            wait_for_stream: |stream| (api().hipStreamSynchronize)(stream),
            destroy_stream: |stream| (api().hipStreamDestroy)(stream),
            write: |into, from, bytes, stream| {
                (api().hipMemcpyHtoDAsync)(pointer(into), from, bytes, stream)
            },
            read: |into, from, bytes, stream| {
                (api().hipMemcpyDtoHAsync)(into, pointer(from), bytes, stream)
            },
            create_event: |new| (api().hipEventCreateWithFlags)(new, EVENT),
            record_event: |event, stream| (api().hipEventRecord)(event, stream),
            wait_for_event: |event| (api().hipEventSynchronize)(event),
            destroy_event: |event| (api().hipEventDestroy)(event),
        }
    };

    #[allow(non_upper_case_globals, reason = "the names are HIP's")]
    fn check(status: hipError_t) -> Result {
        let code = match status {
            hipSuccess => return Ok(()),
            hipErrorOutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            hipErrorInvalidImage | hipErrorInvalidValue => vk::Result::ERROR_UNKNOWN,
            _ => vk::Result::ERROR_DEVICE_LOST,
        };
        // SAFETY: every code has a static name.
        let name = unsafe { CStr::from_ptr((api().hipGetErrorName)(status)) };
        Err(Error::new(code, name.to_string_lossy()))
    }

    /// The thread may be the application's, with another GPU current.
    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the call writes one number.
        let former = Self::output(|device| unsafe { (api().hipGetDevice)(device) })?;
        // SAFETY: the call checks its number.
        let choose = |device| Self::check(unsafe { (api().hipSetDevice)(device) });
        choose(self.device)?;
        let outcome = calls();
        _ = choose(former);
        outcome
    }

    fn launch(&self, chain: &Chain, stream: hipStream_t) -> Result {
        self.enter(|| {
            chain.links.iter().try_for_each(|link| {
                let ([x, y, z], [width, height, depth]) = (link.blocks, link.threads);
                let mut arguments = [chain.parameter(link).as_ptr().cast::<c_void>().cast_mut()];
                let (launch, kernel) =
                    (api().hipModuleLaunchKernel, Kernel::<Self>::function(link));
                let arguments = arguments.as_mut_ptr();
                // SAFETY: HIP copies as many bytes as the kernel's `Launch` has laid out.
                Self::check(unsafe {
                    launch(kernel, x, y, z, width, height, depth, 0, stream, arguments, null_mut())
                })
            })
        })
    }
}
