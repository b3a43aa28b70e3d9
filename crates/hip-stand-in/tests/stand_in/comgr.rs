//! What HIP asks its code object manager before it loads a module.

use crate::{KERNEL, code_object};
use std::ffi::{CStr, CString};

const EXECUTABLE: u32 = 8;
const SYMBOL_SIZE: u32 = 3;

#[test]
#[ignore = "needs ROCm's libamd_comgr.so, at the path that COMGR_LIBRARY names"]
fn comgr_reads_each_generation() {
    let path = std::env::var_os("COMGR_LIBRARY").expect("COMGR_LIBRARY");
    let library = unsafe { libloading::Library::new(path) }.unwrap();
    // Handles have 64 bits.
    macro_rules! call {
        ($name:literal($($argument:expr => $ty:ty),*)) => {unsafe {
            let name = concat!("amd_comgr_", $name).as_bytes();
            let function = library.get::<unsafe extern "C" fn($($ty),*) -> u32>(name).unwrap();
            assert_eq!(function($($argument),*), 0, $name);
        }};
    }
    macro_rules! text {
        ($name:literal, $of:expr) => {{
            let mut text = [0u8; 256];
            call!($name($of => u64, &mut text.len() => *mut usize, text.as_mut_ptr() => *mut u8));
            CStr::from_bytes_until_nul(&text).unwrap().to_str().unwrap().to_owned()
        }};
    }
    let member = |map: u64, key: &CStr| {
        let mut value = 0;
        call!("metadata_lookup"(map => u64, key.as_ptr() => *const i8, &mut value => *mut u64));
        value
    };
    let first = |list: u64| {
        let mut value = 0;
        call!("index_list_metadata"(list => u64, 0 => usize, &mut value => *mut u64));
        value
    };
    for gpu in ["gfx1030", "gfx1100", "gfx1151", "gfx1201"] {
        let (elf, [mut data, mut root, mut symbol, mut bytes]) = (code_object(gpu), [0; 4]);
        call!("create_data"(EXECUTABLE => u32, &mut data => *mut u64));
        call!("set_data"(data => u64, elf.len() => usize, elf.as_ptr() => *const u8));
        assert_eq!(text!("get_data_isa_name", data), format!("amdgcn-amd-amdhsa--{gpu}"));

        call!("get_data_metadata"(data => u64, &mut root => *mut u64));
        let kernel = first(member(root, c"amdhsa.kernels"));
        let field = |map, key| text!("get_metadata_string", member(map, key));
        let parameter = first(member(kernel, c".args"));
        assert_eq!(field(kernel, c".name").as_bytes(), KERNEL.to_bytes());
        assert_eq!([c".value_kind", c".size"].map(|key| field(parameter, key)), ["by_value", "16"]);

        let name = CString::new(field(kernel, c".symbol")).unwrap();
        call!("symbol_lookup"(data => u64, name.as_ptr() => *const i8, &mut symbol => *mut u64));
        call!("symbol_get_info"(symbol => u64, SYMBOL_SIZE => u32, &mut bytes => *mut u64));
        assert_eq!(bytes, 64);
    }
}
