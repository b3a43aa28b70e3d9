//! Any text as a `.pipe` file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(llpc::pipe::parse_any(&String::from_utf8_lossy(bytes)));
});
