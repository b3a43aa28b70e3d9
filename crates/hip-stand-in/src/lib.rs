//! A HIP library for tests, whose one GPU is the AMD emulator. It is not installed.
//!
//! `HIP_STAND_IN_GPU` names the GPU, gfx1100 by default. It is as strict as HIP may be: the host
//! cannot touch the GPU's memory, and work finishes only when it is waited for. A fault is printed,
//! and fails every later wait for its stream, where ROCm would abort the process.
#![allow(unsafe_code, reason = "this crate is a C library")]
#![allow(nonstandard_style, clippy::too_many_arguments, reason = "the signatures are HIP's")]

mod gpu;
mod host;

use gpu::{Gpu, MEMORY_BYTES, Outcome, Work};
use hip_api::*;
use host::{HostBytes, Pages};
use object::LittleEndian as Le;
use object::elf::FileHeader64;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{with_exposed_provenance_mut as pointer, without_provenance_mut as handle};
use std::slice::from_raw_parts;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

const NAME: &[u8] = b"Stand-in for HIP";
const MAX_THREADS: c_int = 1024;

/// How long a wait for an event takes at least, so that other threads get ahead of the GPU.
const LATENCY: Duration = Duration::from_micros(200);

/// `None` if the variable names no GPU that is emulated.
static GPU: LazyLock<Option<Mutex<Gpu>>> = LazyLock::new(|| {
    let model = std::env::var("HIP_STAND_IN_GPU").map_or(Ok(Default::default()), |it| it.parse());
    model.ok().map(Gpu::new).map(Mutex::new)
});

fn with_gpu(call: impl FnOnce(&mut Gpu) -> Outcome) -> hipError_t {
    let gpu = GPU.as_ref().ok_or(hipErrorNoDevice);
    let outcome = gpu.and_then(|gpu| call(&mut gpu.lock().unwrap_or_else(PoisonError::into_inner)));
    outcome.err().unwrap_or(hipSuccess)
}

fn require(condition: bool, otherwise: hipError_t) -> Outcome {
    condition.then_some(()).ok_or(otherwise)
}

/// Defines each function with the GPU locked, and checks its type against the driver's.
macro_rules! export {
    ($gpu:ident; $(fn $name:ident($($parameter:ident: $ty:ty),*) $body:block)*) => {
        $(
            #[unsafe(no_mangle)]
            #[allow(unused_unsafe, unused_variables)]
            unsafe extern "C" fn $name($($parameter: $ty),*) -> hipError_t {
                // SAFETY: HIP has its caller give pointers that are good for what each call does.
                with_gpu(|$gpu| unsafe { $body })
            }
        )*
        const _: Api = Api { $($name,)* hipGetErrorName, hipEventSynchronize };
    };
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(error: hipError_t) -> *const c_char {
    let name = match error {
        hipErrorOutOfMemory => c"hipErrorOutOfMemory",
        hipErrorNoDevice => c"hipErrorNoDevice",
        hipErrorInvalidImage => c"hipErrorInvalidImage",
        hipErrorIllegalAddress => c"hipErrorIllegalAddress",
        _ => c"a wrong use of HIP",
    };
    name.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: hipEvent_t) -> hipError_t {
    std::thread::sleep(LATENCY);
    with_gpu(|gpu| gpu.wait_for_event(event.addr()))
}

export! { gpu;
    fn hipInit(flags: c_uint) { require(flags == 0, hipErrorInvalidValue) }
    fn hipGetDeviceCount(count: *mut c_int) { Ok(1).map(|all| count.write(all)) }
    fn hipGetDeviceProperties(into: *mut hipDeviceProp_t, device: c_int) {
        require(device == 0, hipErrorInvalidDevice).map(|()| into.write(properties(gpu)))
    }
    fn hipDeviceGetUuid(into: *mut hipUUID, device: c_int) {
        require(device == 0, hipErrorInvalidDevice).map(|()| into.write(*b"stand-in for HIP"))
    }
    fn hipGetDevice(device: *mut c_int) { Ok(0).map(|current| device.write(current)) }
    fn hipSetDevice(device: c_int) { require(device == 0, hipErrorInvalidDevice) }
    fn hipDeviceSynchronize() {
        gpu.finish_all();
        Ok(())
    }

    fn hipMemGetInfo(free: *mut usize, total: *mut usize) {
        (*free, *total) = (gpu.free_bytes(), MEMORY_BYTES);
        Ok(())
    }
    fn hipMalloc(new: *mut *mut c_void, bytes: usize) {
        gpu.allocate(bytes).map(|address| new.write(handle(address as usize)))
    }
    fn hipFree(block: *mut c_void) { gpu.free(block.addr() as u64) }
    fn hipHostMalloc(new: *mut *mut c_void, bytes: usize, flags: c_uint) {
        let pages = Pages::new(bytes).ok_or(hipErrorOutOfMemory);
        pages.map(|pages| new.write(pointer(gpu.allocate_on_host(pages))))
    }
    fn hipHostFree(start: *mut c_void) { gpu.release_on_host(start.addr(), true) }
    fn hipHostRegister(start: *mut c_void, bytes: usize, flags: c_uint) {
        require(!start.is_null() && bytes > 0, hipErrorInvalidValue)?;
        gpu.pin(HostBytes::new(start, bytes))
    }
    fn hipHostUnregister(start: *mut c_void) { gpu.release_on_host(start.addr(), false) }
    fn hipHostGetDevicePointer(new: *mut *mut c_void, start: *mut c_void, flags: c_uint) {
        require(flags == 0, hipErrorInvalidValue)?;
        gpu.address_of_pinned(start.addr()).map(|address| new.write(handle(address as usize)))
    }

    fn hipModuleLoadData(new: *mut hipModule_t, image: *const c_void) {
        // HIP too takes the section headers to end the file.
        let header = image.cast::<FileHeader64<Le>>().read_unaligned();
        require(header.e_ident.magic == object::elf::ELFMAG, hipErrorInvalidImage)?;
        let table = usize::from(header.e_shnum.get(Le)) * usize::from(header.e_shentsize.get(Le));
        let elf = from_raw_parts(image.cast(), header.e_shoff.get(Le) as usize + table);
        gpu.load(elf).map(|module| new.write(handle(module)))
    }
    fn hipModuleGetFunction(new: *mut hipFunction_t, module: hipModule_t, name: *const c_char) {
        let is_named = gpu.module(module.addr())?.name().as_bytes() == CStr::from_ptr(name).to_bytes();
        require(is_named, hipErrorNotFound).map(|()| new.write(module.cast()))
    }
    fn hipModuleUnload(module: hipModule_t) { gpu.unload(module.addr()) }
    fn hipModuleLaunchKernel(
        function: hipFunction_t, x: c_uint, y: c_uint, z: c_uint, width: c_uint, height: c_uint,
        depth: c_uint, shared_bytes: c_uint, stream: hipStream_t, arguments: *mut *mut c_void,
        extra: *mut *mut c_void
    ) {
        let (module, groups, threads) = (function.addr(), [x, y, z], [width, height, depth]);
        let fits = |axis: usize| groups[axis].checked_mul(threads[axis]).is_some_and(|all| all > 0);
        require((0..3).all(fits), hipErrorInvalidConfiguration)?;
        require(shared_bytes == 0 && extra.is_null(), hipErrorInvalidValue)?;
        let copy = |(index, bytes)| from_raw_parts((*arguments.add(index)).cast(), bytes).to_vec();
        let arguments = gpu.module(module)?.argument_sizes().enumerate().map(copy).collect();
        gpu.queue(stream.addr(), Work::Launch { module, arguments, groups, threads })
    }

    fn hipStreamCreateWithFlags(new: *mut hipStream_t, flags: c_uint) {
        Ok(gpu.create_stream()).map(|stream| new.write(handle(stream)))
    }
    fn hipStreamSynchronize(stream: hipStream_t) { gpu.finish(stream.addr(), usize::MAX) }
    fn hipStreamDestroy(stream: hipStream_t) { gpu.destroy_stream(stream.addr()) }
    fn hipMemcpyHtoDAsync(into: *mut c_void, from: *const c_void, bytes: usize, stream: hipStream_t) {
        let bytes = from_raw_parts(from.cast(), bytes).to_vec();
        gpu.queue(stream.addr(), Work::Write { into: into.addr() as u64, bytes })
    }
    fn hipMemcpyDtoHAsync(into: *mut c_void, from: *mut c_void, bytes: usize, stream: hipStream_t) {
        let into = HostBytes::new(into, bytes);
        gpu.queue(stream.addr(), Work::Read { into, from: from.addr() as u64 })
    }

    fn hipEventCreateWithFlags(new: *mut hipEvent_t, flags: c_uint) {
        Ok(gpu.create_event()).map(|event| new.write(handle(event)))
    }
    fn hipEventRecord(event: hipEvent_t, stream: hipStream_t) { gpu.record(event.addr(), stream.addr()) }
    fn hipEventDestroy(event: hipEvent_t) { gpu.destroy_event(event.addr()) }
}

fn properties(gpu: &Gpu) -> hipDeviceProp_t {
    let mut properties = hipDeviceProp_t {
        totalGlobalMem: MEMORY_BYTES,
        sharedMemPerBlock: 64 << 10,
        maxThreadsPerBlock: MAX_THREADS,
        maxThreadsDim: [MAX_THREADS; 3],
        ..hipDeviceProp_t::ZERO
    };
    let model = gpu.model.name().as_bytes();
    properties.name[..NAME.len()].copy_from_slice(NAME);
    properties.gcnArchName[..model.len()].copy_from_slice(model);
    properties
}
