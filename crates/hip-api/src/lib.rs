//! The part of ROCm's HIP runtime that the driver calls, as `hip_runtime_api.h` declares it.
//!
//! All of it is the same from HIP 5.2 on. The driver loads these functions and the stand-in defines
//! them, so the one check against the real headers covers both.
#![allow(unsafe_code, reason = "this crate is the boundary to HIP")]
#![allow(missing_docs, nonstandard_style, reason = "the names are HIP's")]

#[cfg(test)]
mod headers;

use std::ffi::{OsStr, c_char, c_int, c_uint, c_void};

pub type hipError_t = c_int;

pub enum ihipModule_t {}
pub enum ihipModuleSymbol_t {}
pub enum ihipStream_t {}
pub enum ihipEvent_t {}
pub type hipModule_t = *mut ihipModule_t;
pub type hipFunction_t = *mut ihipModuleSymbol_t;
pub type hipStream_t = *mut ihipStream_t;
pub type hipEvent_t = *mut ihipEvent_t;

pub type hipUUID = [u8; 16];

/// The first form of the structure, which later versions still fill under the function's old name.
#[repr(C)]
pub struct hipDeviceProp_t {
    pub name: [u8; 256],
    pub totalGlobalMem: usize,
    pub sharedMemPerBlock: usize,
    pub regsPerBlock: c_int,
    pub warpSize: c_int,
    pub maxThreadsPerBlock: c_int,
    pub maxThreadsDim: [c_int; 3],
    pub unread: [u8; 100],
    pub gcnArchName: [u8; 256],
    pub also_unread: [u8; 140],
}

impl hipDeviceProp_t {
    // SAFETY: it holds only numbers.
    pub const ZERO: Self = unsafe { std::mem::zeroed() };
}

macro_rules! constants {
    ($($name:ident: $ty:ty = $value:literal;)*) => {
        $(pub const $name: $ty = $value;)*
        #[cfg(test)]
        const CONSTANTS: &[(&str, i64)] = &[$((stringify!($name), $value)),*];
    };
}

constants! {
    hipSuccess: hipError_t = 0;
    hipErrorInvalidValue: hipError_t = 1;
    hipErrorOutOfMemory: hipError_t = 2;
    hipErrorInvalidConfiguration: hipError_t = 9;
    hipErrorNoDevice: hipError_t = 100;
    hipErrorInvalidDevice: hipError_t = 101;
    hipErrorInvalidImage: hipError_t = 200;
    hipErrorInvalidHandle: hipError_t = 400;
    hipErrorNotFound: hipError_t = 500;
    hipErrorIllegalAddress: hipError_t = 700;
    hipErrorHostMemoryAlreadyRegistered: hipError_t = 712;
    hipStreamNonBlocking: c_uint = 1;
    hipEventDisableTiming: c_uint = 2;
    hipEventReleaseToSystem: c_uint = 0x8000_0000;
    hipHostMallocMapped: c_uint = 2;
    hipHostMallocNonCoherent: c_uint = 0x8000_0000;
    hipHostRegisterMapped: c_uint = 2;
    hipExtHostRegisterCoarseGrained: c_uint = 8;
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        /// The functions of one library.
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Api {
            /// The library stays loaded, since it has threads of its own.
            ///
            /// # Safety
            /// It must be HIP.
            pub unsafe fn load(path: &OsStr) -> Result<Self, libloading::Error> {
                // SAFETY: HIP's functions have these types, and are never unloaded.
                unsafe {
                    let library = std::mem::ManuallyDrop::new(libloading::Library::new(path)?);
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }

        #[cfg(test)]
        const FUNCTIONS: &[(&str, &[&str], &str)] =
            &[$((stringify!($name), &[$(stringify!($parameter)),*], stringify!($result))),*];
    };
}

functions! {
    hipInit(c_uint) -> hipError_t;
    hipGetErrorName(hipError_t) -> *const c_char;
    hipGetDeviceCount(*mut c_int) -> hipError_t;
    hipGetDeviceProperties(*mut hipDeviceProp_t, c_int) -> hipError_t;
    hipDeviceGetUuid(*mut hipUUID, c_int) -> hipError_t;
    hipGetDevice(*mut c_int) -> hipError_t;
    hipSetDevice(c_int) -> hipError_t;
    hipDeviceSynchronize() -> hipError_t;

    hipMemGetInfo(*mut usize, *mut usize) -> hipError_t;
    hipMalloc(*mut *mut c_void, usize) -> hipError_t;
    hipFree(*mut c_void) -> hipError_t;
    hipHostMalloc(*mut *mut c_void, usize, c_uint) -> hipError_t;
    hipHostFree(*mut c_void) -> hipError_t;
    hipHostRegister(*mut c_void, usize, c_uint) -> hipError_t;
    hipHostUnregister(*mut c_void) -> hipError_t;
    hipHostGetDevicePointer(*mut *mut c_void, *mut c_void, c_uint) -> hipError_t;

    hipModuleLoadData(*mut hipModule_t, *const c_void) -> hipError_t;
    hipModuleGetFunction(*mut hipFunction_t, hipModule_t, *const c_char) -> hipError_t;
    hipModuleUnload(hipModule_t) -> hipError_t;
    hipModuleLaunchKernel(
        hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, hipStream_t,
        *mut *mut c_void, *mut *mut c_void
    ) -> hipError_t;

    hipStreamCreateWithFlags(*mut hipStream_t, c_uint) -> hipError_t;
    hipStreamSynchronize(hipStream_t) -> hipError_t;
    hipStreamDestroy(hipStream_t) -> hipError_t;
    hipMemcpyHtoDAsync(*mut c_void, *const c_void, usize, hipStream_t) -> hipError_t;
    hipMemcpyDtoHAsync(*mut c_void, *mut c_void, usize, hipStream_t) -> hipError_t;

    hipEventCreateWithFlags(*mut hipEvent_t, c_uint) -> hipError_t;
    hipEventRecord(hipEvent_t, hipStream_t) -> hipError_t;
    hipEventSynchronize(hipEvent_t) -> hipError_t;
    hipEventDestroy(hipEvent_t) -> hipError_t;
}
