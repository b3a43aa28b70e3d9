//! Any text as AmberScript or VkScript.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(llpc_run::script::parse(&String::from_utf8_lossy(bytes)));
});
