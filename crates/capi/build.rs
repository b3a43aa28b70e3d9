//! Sets how the shared library is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libllpc.so.0");
    // LLVM's state cannot be set up twice, so `dlclose` must leave the library in place.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // Cache keys tell builds apart by it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--build-id");
}
