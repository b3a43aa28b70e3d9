//! Loads machine code.

use super::{Handle, Library};
use crate::device::gpu::chain::Link;
use crate::device::gpu::runtime;
use crate::device::own;
use crate::error::{Error, Result};
use std::ffi::CString;
use std::sync::Arc;

struct Module<L: Library> {
    library: Arc<L>,
    raw: Handle<*mut L::Module>,
}

pub struct Kernel<L: Library> {
    raw: Handle<*mut L::Function>,
    added_bytes: u32,
    _module: Module<L>,
}

impl<L: Library> runtime::Kernel for Kernel<L> {}

impl<L: Library> Kernel<L> {
    pub(super) fn load(library: &Arc<L>, elf: &[u8], name: &str, added_bytes: u32) -> Result<Self> {
        // SAFETY: the image is the assembler's or the compiler's, and says how long it is.
        let raw =
            library.make(|new| unsafe { (L::CALLS.load_module)(new, elf.as_ptr().cast()) })?;
        let module = Module { library: library.clone(), raw: Handle(raw) };
        let name = CString::new(name).map_err(Error::usage)?;
        // SAFETY: the module is loaded, and the name ends in NUL.
        let raw =
            library.make(|new| unsafe { (L::CALLS.find_function)(new, raw, name.as_ptr()) })?;
        if added_bytes != 0 {
            library.allow_workgroup_bytes(raw, added_bytes)?;
        }
        Ok(Self { raw: Handle(raw), added_bytes, _module: module })
    }

    /// The workgroup memory that a link has to add.
    pub fn added_bytes(link: &Link) -> u32 {
        own::<Self>(&*link.kernel).added_bytes
    }

    /// What a link launches.
    pub fn function(link: &Link) -> *mut L::Function {
        own::<Self>(&*link.kernel).raw.0
    }
}

impl<L: Library> Drop for Module<L> {
    fn drop(&mut self) {
        // SAFETY: no kernel is left, and the call waits for launches that still run.
        _ = self.library.call(|| unsafe { (L::CALLS.unload_module)(self.raw.0) });
    }
}
