//! Keeps our static C++ library from the Vulkan drivers that the runner loads: see
//! `llpc-allocator`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,--exclude-libs,ALL");
}
