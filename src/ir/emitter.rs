//! A code generator's passes, built once and run on many modules.
//!
//! LLVM's C API builds some 300 passes for each module, which is a fifth of the work for a small
//! shader. It can run a list of passes again, but not fill one. So three functions of LLVM's C++
//! are called by their linker names, which spell out their parameters: if those change, linking
//! fails. No layout is relied on but an upper bound on a stream's size.
#![allow(unsafe_code, reason = "the LLVM boundary")]

use inkwell::llvm_sys::core::{LLVMCreatePassManager, LLVMDisposePassManager, LLVMRunPassManager};
use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMPassManagerRef};
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::{AsRawFd, FromRawFd};
use std::ptr::null_mut;

/// Room for a `raw_fd_ostream`, which takes about 100 bytes.
type Stream = [u128; 32];

/// `OStreamKind::OK_OStream` and `CodeGenFileType::ObjectFile`.
const PLAIN_STREAM: c_int = 0;
const OBJECT_FILE: c_int = 1;

/// The passes keep some kilobytes of each module for as long as they live.
const MOST_RUNS: u32 = 256;

unsafe extern "C" {
    #[link_name = "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE"]
    fn open_stream(at: *mut Stream, file: c_int, closes: bool, is_unbuffered: bool, kind: c_int);

    #[link_name = "_ZN4llvm14raw_fd_ostreamD1Ev"]
    fn close_stream(stream: *mut Stream);

    /// Gives whether it failed.
    #[link_name = "_ZN4llvm24CodeGenTargetMachineImpl19addPassesToEmitFileERNS_6legacy15PassManagerBase\
        ERNS_17raw_pwrite_streamEPS4_NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE"]
    fn add_passes(
        machine: LLVMTargetMachineRef,
        passes: LLVMPassManagerRef,
        output: *mut Stream,
        split_debug_output: *mut Stream,
        file_type: c_int,
        skips_verifier: bool,
        module_info: *mut c_void,
    ) -> bool;
}

/// Writes the objects of one machine.
pub struct Emitter {
    passes: LLVMPassManagerRef,
    runs: u32,
    /// See [`Machine::expect_pixel_shaders`](super::Machine::expect_pixel_shaders).
    pub has_seen_pixel_shader: bool,
    /// The passes keep its address. It holds a stream only while they are added or run.
    stream: Box<UnsafeCell<Stream>>,
}

impl Emitter {
    pub fn new() -> Self {
        // SAFETY: it takes no argument.
        let passes = unsafe { LLVMCreatePassManager() };
        Self { passes, runs: 0, has_seen_pixel_shader: false, stream: Box::default() }
    }

    /// Whether it is time for a new one.
    pub fn is_worn(&self) -> bool {
        self.runs >= MOST_RUNS
    }

    /// # Safety
    /// The machine is the same at each call, and outlives this. The module is valid, and has the
    /// machine's data layout.
    pub unsafe fn emit(
        &mut self,
        machine: LLVMTargetMachineRef,
        module: LLVMModuleRef,
    ) -> io::Result<Vec<u8>> {
        let (mut file, stream) = (file_in_memory()?, self.stream.get());
        // SAFETY: the stream has room, and is closed before its file. Each class that is passed
        // starts with the base class that is asked for, as LLVM's own C API assumes of its handles.
        unsafe {
            open_stream(stream, file.as_raw_fd(), false, false, PLAIN_STREAM);
            self.runs += 1;
            if self.runs == 1 {
                let failed = add_passes(
                    machine,
                    self.passes,
                    stream,
                    null_mut(),
                    OBJECT_FILE,
                    true,
                    null_mut(),
                );
                assert!(!failed, "each of our machines can write objects");
            }
            LLVMRunPassManager(self.passes, module);
            close_stream(stream);
        }
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: the passes are not used again, and those of an object write nothing as they end.
        unsafe { LLVMDisposePassManager(self.passes) };
    }
}

fn file_in_memory() -> io::Result<File> {
    // SAFETY: the name ends in NUL.
    match unsafe { libc::memfd_create(c"llpc-object".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and so has no other owner.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}
