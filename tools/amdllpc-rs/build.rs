//! Sets how the program is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // `llpc-allocator` asks this of every program.
    println!("cargo::rustc-link-arg-bins=-Wl,--exclude-libs,ALL");
}
