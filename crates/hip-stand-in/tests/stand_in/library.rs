//! What makes the stand-in a test: late work, hidden memory, and faults.

use crate::{KERNEL, code_object};
use hip_api::*;
use std::ffi::c_void;
use std::ptr::null_mut;

fn api() -> Api {
    let path = std::env::current_exe().unwrap().with_file_name("libhip_stand_in.so");
    unsafe { Api::load(path.as_ref()) }.unwrap()
}

fn made<T>(call: impl FnOnce(*mut *mut T) -> hipError_t) -> *mut T {
    let mut new = null_mut();
    assert_eq!(call(&mut new), hipSuccess);
    new
}

/// Queues the kernel on eight words, in a new stream.
fn launch(hip: &Api, words: *mut c_void) -> hipStream_t {
    let (elf, mut descriptor) = (code_object("gfx1100"), [words.addr(), 32]);
    unsafe {
        let module = made(|new| (hip.hipModuleLoadData)(new, elf.as_ptr().cast()));
        let kernel = made(|new| (hip.hipModuleGetFunction)(new, module, KERNEL.as_ptr()));
        let stream = made(|new| (hip.hipStreamCreateWithFlags)(new, hipStreamNonBlocking));
        let arguments = &mut descriptor.as_mut_ptr().cast();
        let launch = hip.hipModuleLaunchKernel;
        assert_eq!(launch(kernel, 2, 1, 1, 4, 1, 1, 0, stream, arguments, null_mut()), hipSuccess);
        stream
    }
}

#[test]
fn a_kernel_runs_only_when_it_is_waited_for() {
    let hip = api();
    unsafe {
        let block = made(|new| (hip.hipHostMalloc)(new, 32, hipHostMallocMapped));
        let words = block.cast::<[u32; 8]>();
        words.write_volatile([0, 1, 2, 3, 4, 0, 1, 2]);
        let stream = launch(&hip, block);
        assert_eq!(words.read_volatile(), [0, 1, 2, 3, 4, 0, 1, 2]);
        assert_eq!((hip.hipStreamSynchronize)(stream), hipSuccess);
        assert_eq!(words.read_volatile(), [32, 12, 42, 12, 52, 32, 12, 42]);
    }
}

#[test]
fn neither_side_reaches_the_others_memory() {
    let (hip, mut words) = (api(), [0u32; 8]);
    let block = made(|new| unsafe { (hip.hipMalloc)(new, 32) }).addr();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    for (start, end) in maps.lines().filter_map(|line| line.split(' ').next()?.split_once('-')) {
        let [start, end] = [start, end].map(|text| usize::from_str_radix(text, 16).unwrap());
        assert!(!(start..end).contains(&block));
    }
    let stream = launch(&hip, words.as_mut_ptr().cast());
    assert_eq!(unsafe { (hip.hipStreamSynchronize)(stream) }, hipErrorIllegalAddress);
}

#[test]
fn code_for_another_gpu_is_refused() {
    let elf = code_object("gfx1101");
    let status = unsafe { (api().hipModuleLoadData)(&mut null_mut(), elf.as_ptr().cast()) };
    assert_eq!(status, hipErrorInvalidImage);
}
