//! The offline compiler as a program of its own.

use llpc_allocator as _;

fn main() -> std::process::ExitCode {
    amdllpc_rs::main()
}
