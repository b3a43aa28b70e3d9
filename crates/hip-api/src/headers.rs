//! Has a C compiler compare each declaration with HIP's own.

use super::*;
use std::mem::offset_of;
use std::process::Command;

/// Versions differ in what is `const`. From 6 on, the old properties have a header of their own.
const START: &str = "#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#define const
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#if HIP_VERSION_MAJOR >= 6
#undef hipDeviceProp_t
#undef hipGetDeviceProperties
#include <hip/hip_deprecated.h>
#define hipDeviceProp_t hipDeviceProp_tR0000
hipError_t hipGetDeviceProperties(hipDeviceProp_t *, int);
#endif
typedef void c_void; typedef char c_char; typedef int c_int; typedef unsigned c_uint;
typedef size_t usize;";

fn in_c(ty: &str) -> String {
    let pointee = ty.rsplit(' ').next().unwrap();
    format!("{pointee}{}", "*".repeat(ty.matches('*').count()))
}

#[test]
#[ignore = "needs HIP's headers, in the folder that HIP_INCLUDE names"]
fn the_declarations_are_those_of_the_real_headers() {
    macro_rules! offsets {
        ($($field:ident)*) => {[$((
            concat!("offsetof(hipDeviceProp_t, ", stringify!($field), ")"),
            offset_of!(hipDeviceProp_t, $field),
        )),*]};
    }
    let offsets = offsets!(name totalGlobalMem sharedMemPerBlock maxThreadsPerBlock maxThreadsDim gcnArchName);
    let sizes = [
        ("sizeof(hipDeviceProp_t)", size_of::<hipDeviceProp_t>()),
        ("sizeof(hipUUID)", size_of::<hipUUID>()),
        ("sizeof(hipError_t)", size_of::<hipError_t>()),
    ];
    let layout = offsets.into_iter().chain(sizes).map(|(text, value)| (text, value as i64));
    let numbers = CONSTANTS.iter().copied().chain(layout);
    let numbers = numbers.map(|(text, value)| format!("_Static_assert({text} == {value}, \"\");"));
    let functions = FUNCTIONS.iter().map(|(name, parameters, result)| {
        let parameters: Vec<_> = parameters.iter().map(|ty| in_c(ty)).collect();
        let list = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        format!("{} (*our_{name})({list}) = {name};", in_c(result))
    });
    let source: Vec<_> = [START.into()].into_iter().chain(numbers).chain(functions).collect();

    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, source.join("\n")).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-fsyntax-only", "-Werror=incompatible-pointer-types", "-I"]);
    let folder = std::env::var_os("HIP_INCLUDE").expect("HIP_INCLUDE");
    let output = compiler.arg(folder).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
