//! Gives one program or shared library a private `malloc`, which is mimalloc.
//!
//! LLVM allocates and frees several megabytes for each pipeline. glibc hands that memory back to
//! the kernel every time, and the settings that stop it belong to the application. So this crate
//! defines `malloc` and its kin as *hidden* symbols. The linker binds all that is linked
//! statically to them: LLVM, the C++ library and Rust's `std`. The rest of the process never sees
//! them, and keeps its own allocator.
//!
//! Only a final artifact opts in, with `use llpc_allocator as _;`. It must not give memory from
//! `malloc` or `new` to a shared library to free. The other way round is fine, as `strdup` needs.
//! A program must also be linked with `--exclude-libs,ALL`, or C++ libraries that it loads would
//! bind to parts of our C++ library. rustc does the equivalent for a shared library by itself.

#![allow(unsafe_code, reason = "this is the boundary with the C allocator")]

use libmimalloc_sys as mi;
use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

/// Rust cannot give a function hidden visibility, so each name is a jump written in assembly.
macro_rules! define_hidden {
    ($($name:literal => $function:path,)*) => {
        $(std::arch::global_asm!(
            concat!(".globl ", $name, "\n.hidden ", $name, "\n.type ", $name, ", @function"),
            concat!($name, ": jmp {}@PLT"),
            sym $function,
        );)*
    };
}

define_hidden! {
    "malloc" => mi::mi_malloc,
    "calloc" => mi::mi_calloc,
    "aligned_alloc" => mi::mi_aligned_alloc,
    "posix_memalign" => mi::mi_posix_memalign,
    "realloc" => reallocate,
    "free" => release,
}

/// Makes every linker take this module's object file, and with it all of the names or none.
#[used]
static KEEP: unsafe extern "C" fn(*mut c_void) = release;

/// Runs before the constructors of mimalloc and of LLVM, which already allocate.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static CONFIGURE: extern "C" fn() = reserve_in_small_steps;

/// mimalloc would take a gigabyte of addresses at once, which under `RLIMIT_AS` the program lacks.
extern "C" fn reserve_in_small_steps() {
    const KIB: std::ffi::c_long = 64 << 10;
    // SAFETY: no other thread runs this library's code yet.
    unsafe { mi::mi_option_set_default(mi::mi_option_arena_reserve, KIB) }
}

/// The address of the process's own function `name`, which a hidden symbol does not shadow.
fn host_function(name: &CStr) -> *mut c_void {
    // SAFETY: `name` is a C string, and `RTLD_DEFAULT` is always a valid handle.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}

/// # Safety
/// As for C's `free`.
unsafe extern "C" fn release(block: *mut c_void) {
    type Free = unsafe extern "C" fn(*mut c_void);
    static HOST: OnceLock<Free> = OnceLock::new();
    // SAFETY: mimalloc tells its blocks from any other address, and the others came from the
    // process's `malloc`. Every process has a `free`, of this type.
    unsafe {
        if !block.is_null() && !mi::mi_cfree(block) {
            HOST.get_or_init(|| std::mem::transmute::<*mut c_void, Free>(host_function(c"free")))(
                block,
            );
        }
    }
}

/// # Safety
/// As for C's `realloc`.
unsafe extern "C" fn reallocate(block: *mut c_void, size: usize) -> *mut c_void {
    type Realloc = unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void;
    // SAFETY: each block goes back to the allocator that made it, as in `release`.
    unsafe {
        if block.is_null() || mi::mi_any_heap_contains(block) {
            return mi::mi_realloc(block, size);
        }
        std::mem::transmute::<*mut c_void, Realloc>(host_function(c"realloc"))(block, size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_ours<T>(block: *const T) -> bool {
        // SAFETY: any address may be asked about.
        unsafe { mi::mi_any_heap_contains(block.cast()) }
    }

    #[test]
    fn static_code_allocates_from_mimalloc() {
        unsafe extern "C" {
            #[link_name = "_Znwm"]
            fn operator_new(size: usize) -> *mut c_void;
            #[link_name = "_ZdlPv"]
            fn operator_delete(block: *mut c_void);
        }
        assert!(is_ours(vec![1u8; 100].as_ptr()));
        // SAFETY: the block is deleted once.
        unsafe {
            let block = operator_new(100);
            assert!(is_ours(block));
            operator_delete(block);
        }
    }

    #[test]
    fn the_process_keeps_its_allocator_and_gets_its_blocks_back() {
        // SAFETY: the copy is a C string until it is freed, once.
        unsafe {
            let copy = libc::strdup(c"text".as_ptr());
            assert!(!is_ours(copy));
            let grown = libc::realloc(copy.cast(), 4096);
            assert!(!is_ours(grown));
            assert_eq!(CStr::from_ptr(grown.cast()), c"text");
            libc::free(grown);
        }
    }
}
