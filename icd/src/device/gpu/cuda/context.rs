//! The context in which calls run, the calls that HIP has too, and their errors.

use super::{code, launch, texture, tiled};
use crate::device::gpu::chain::Chain;
use crate::device::gpu::library::{Calls, Handle, Library, Plain};
use crate::device::gpu::runtime::{Graph, Texture, Tiled};
use crate::error::{Error, Result};
use ash::vk;
use cudarc::driver::sys::{self, CUcontext, CUdevice, CUresult, CUstream};
use llpc::abi::{TextureDescription, TextureImage};
use std::sync::Arc;

const NON_BLOCKING: u32 = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
const UNTIMED: u32 = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;

/// A GPU's primary context. Others in the process, such as PyTorch, use it too, so it is current
/// only during our calls and is never reset.
pub struct Context {
    device: CUdevice,
    raw: Handle<CUcontext>,
}

impl Context {
    pub fn retain(device: CUdevice) -> Result<Arc<Self>> {
        // SAFETY: the call writes one handle.
        let raw = Self::output(|raw| unsafe { sys::cuDevicePrimaryCtxRetain(raw, device) })?;
        Ok(Arc::new(Self { device, raw: Handle(raw) }))
    }

    /// The context if it exists already. Making one takes a large part of a second.
    pub fn if_active(device: CUdevice) -> Option<Arc<Self>> {
        let mut flags = 0;
        // SAFETY: the call writes two numbers.
        let active = Self::output(|active| unsafe {
            sys::cuDevicePrimaryCtxGetState(device, &mut flags, active)
        });
        (active.ok()? != 0).then(|| Self::retain(device).ok())?
    }
}

impl Library for Context {
    type Status = CUresult;
    type Module = sys::CUmod_st;
    type Function = sys::CUfunc_st;
    type Stream = sys::CUstream_st;
    type Event = sys::CUevent_st;

    // SAFETY: each closure only adds flags to a call that is as unsafe as it is.
    const CALLS: Calls<Self> = unsafe {
        Calls {
            allocate: sys::cuMemAlloc_v2,
            free: sys::cuMemFree_v2,
            allocate_on_host: |new, bytes| {
                sys::cuMemHostAlloc(new, bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP)
            },
            free_on_host: sys::cuMemFreeHost,
            pin: |start, bytes| {
                sys::cuMemHostRegister_v2(start, bytes, sys::CU_MEMHOSTREGISTER_DEVICEMAP)
            },
            unpin: sys::cuMemHostUnregister,
            address_of_pinned: |new, start| sys::cuMemHostGetDevicePointer_v2(new, start, 0),
            load_module: sys::cuModuleLoadData,
            find_function: sys::cuModuleGetFunction,
            unload_module: sys::cuModuleUnload,
            create_stream: |new| sys::cuStreamCreate(new, NON_BLOCKING),
            wait_for_stream: sys::cuStreamSynchronize,
            destroy_stream: sys::cuStreamDestroy_v2,
            write: sys::cuMemcpyHtoDAsync_v2,
            read: sys::cuMemcpyDtoHAsync_v2,
            create_event: |new| sys::cuEventCreate(new, UNTIMED),
            record_event: sys::cuEventRecord,
            wait_for_event: sys::cuEventSynchronize,
            destroy_event: sys::cuEventDestroy_v2,
        }
    };

    fn check(status: CUresult) -> Result {
        let code = match status {
            CUresult::CUDA_SUCCESS => return Ok(()),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            CUresult::CUDA_ERROR_INVALID_PTX | CUresult::CUDA_ERROR_INVALID_VALUE => {
                vk::Result::ERROR_UNKNOWN
            }
            _ => vk::Result::ERROR_DEVICE_LOST,
        };
        Err(Error::new(code, format!("{status:?}")))
    }

    fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained.
        Self::check(unsafe { sys::cuCtxPushCurrent_v2(self.raw.0) })?;
        let outcome = calls();
        // SAFETY: it undoes the push.
        _ = Self::output(|popped| unsafe { sys::cuCtxPopCurrent_v2(popped) });
        outcome
    }

    fn launch(&self, chain: &Chain, stream: CUstream) -> Result {
        self.enter(|| launch::each_link(chain, stream))
    }

    fn assemble(&self, ptx: &[u8]) -> Result<Vec<u8>> {
        code::assemble(self, ptx)
    }

    fn prepare(self: &Arc<Self>, chain: &Chain) -> Result<Box<dyn Graph>> {
        Ok(Box::new(launch::Graph::new(self, chain)?))
    }

    fn launch_graph(&self, graph: &dyn Graph, stream: CUstream) -> Result {
        crate::device::own::<launch::Graph>(graph).launch(stream)
    }

    fn allow_workgroup_bytes(&self, function: sys::CUfunction, bytes: u32) -> Result {
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function's module is loaded.
        self.call(|| unsafe { sys::cuFuncSetAttribute(function, limit, bytes as i32) })
    }

    fn create_texture(
        self: &Arc<Self>,
        description: &TextureDescription,
    ) -> Option<Box<dyn Texture>> {
        texture::in_place(self, description)
    }

    fn create_tiled(self: &Arc<Self>, image: &TextureImage) -> Option<Box<dyn Tiled>> {
        let refused = |error: &Error| log::info!("{image:?} has no tiled copy: {}", error.reason());
        Some(Box::new(tiled::Tiled::new(self, image).inspect_err(refused).ok()?))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: everything that was made in the context holds it, so nothing is left.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

impl Plain for sys::CUuuid {
    const BLANK: Self = Self { bytes: [0; 16] };
}
