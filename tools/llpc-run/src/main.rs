//! The regression runner as a program of its own.

fn main() -> std::process::ExitCode {
    llpc_run::command::main()
}
