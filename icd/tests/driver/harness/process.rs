//! Tests that need a process of their own, and the environment of every test.

use std::process::Command;
use std::sync::Once;

const CHILD: &str = "LLPC_TEST_CHILD";

/// Tests compile what they run, and their small dispatches would only ever get quick code.
const USUAL: [(&str, &str); 2] = [("LLPC_SHADER_CACHE", "0"), ("LLPC_OPTIMIZE", "always")];

/// Runs the calling test again in a process of its own, and returns what that logged.
pub fn run_child(variables: &[(&str, &str)]) -> String {
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([&test, "--exact", "--nocapture", "--include-ignored"]).env(CHILD, "1");
    let output = child.envs(USUAL).envs(variables.iter().copied()).output().unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && log.contains("1 passed"), "{log}");
    log
}

pub fn is_child() -> bool {
    std::env::var_os(CHILD).is_some()
}

/// A child has them already, unless its parent chose others.
pub fn set_usual_variables() {
    static SET: Once = Once::new();
    if !is_child() {
        SET.call_once(|| {
            USUAL.into_iter().for_each(|(name, value)| unsafe { std::env::set_var(name, value) })
        });
    }
}

/// A size from `/proc/self/status`, such as `VmRSS`.
pub fn process_kib(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}
