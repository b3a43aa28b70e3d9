//! All that a release holds, as one library: the C API, the driver and both programs.
//!
//! `packaging/link` makes it the release's `libllpc.so.0`. The programs and the driver there are
//! small files that call it.

#![allow(unsafe_code, reason = "this is the boundary with the launchers, which are in C")]

use llpc_capi as _;
use std::ffi::c_int;
use std::io::{Write, stdout};
use std::process::ExitCode;

/// The status of a Rust program that ends in a panic.
const PANICKED: u8 = 101;

#[unsafe(no_mangle)]
extern "C" fn llpc_private_amdllpc_rs() -> c_int {
    run_as_program(amdllpc_rs::main)
}

#[unsafe(no_mangle)]
extern "C" fn llpc_private_llpc_run() -> c_int {
    run_as_program(llpc_run::command::main)
}

/// Does what Rust's runtime does around `main`.
fn run_as_program(main: fn() -> ExitCode) -> c_int {
    // SAFETY: no handler is installed. A write to a closed pipe becomes an error.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let code = std::panic::catch_unwind(main).ok();
    _ = stdout().flush();
    // An `ExitCode` does not tell its number.
    (0..=u8::MAX).find(|&number| Some(number.into()) == code).unwrap_or(PANICKED).into()
}
