//! Links the C++ library statically, so that its `operator new` calls this crate's `malloc`.

use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let answer = Command::new("cc").arg("-print-file-name=libstdc++.a").output();
    let archive = answer.map(|answer| answer.stdout).unwrap_or_default();
    let archive = String::from_utf8_lossy(&archive);
    // The compiler repeats the bare name when it has no such file.
    match Path::new(archive.trim()).parent().filter(|folder| folder.is_absolute()) {
        Some(folder) => {
            println!("cargo::rustc-link-search=native={}", folder.display());
            println!("cargo::rustc-link-lib=static=stdc++");
        }
        None => println!("cargo::error=libstdc++.a was not found: install g++"),
    }
}
