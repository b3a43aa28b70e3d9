//! Puts the loader's manifest beside the driver library, and sets how the library is linked.

use std::path::PathBuf;
use std::{env, fs, io};

const MANIFEST: &str = "llpc_icd.json";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={MANIFEST}");
    // The loader unloads drivers with their last instance, but LLVM's state cannot be set up twice.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // The shader cache tells builds apart by it.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--build-id");

    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    let build = out.ancestors().find(|folder| folder.ends_with("build"));
    let manifest = build.ok_or(io::ErrorKind::NotFound)?.with_file_name(MANIFEST);
    fs::copy(MANIFEST, manifest).map(drop)
}
