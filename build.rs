//! Says what to install when LLVM is missing.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // llvm-sys sets this once it has found `llvm-config`.
    if std::env::var_os("DEP_LLVM_22_CONFIG_PATH").is_none() {
        println!(
            "cargo::error=LLVM 22 was not found. Run `make`, or on Debian install llvm-22-dev \
             libpolly-22-dev libzstd-dev zlib1g-dev libxml2-dev libffi-dev g++ (in a checkout, \
             then run `cargo clean`). For an LLVM in another place, set LLVM_SYS_221_PREFIX."
        );
    }
}
