//! Links the benchmark as `llpc-allocator` asks, so that it compiles as fast as the tools do.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,--exclude-libs,ALL");
}
