//! Any bytes as a cache entry.
#![no_main]

use llpc::cache::Key;

const KEY: Key = Key([0; 32]);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(KEY.open(bytes).is_none(), "an entry without a checksum is a hit");
    // With a right checksum, the bytes reach the decoder.
    let checksum = blake3::keyed_hash(&KEY.0, bytes);
    if let Some(compiled) = KEY.open(&[bytes, checksum.as_bytes()].concat()) {
        let again = KEY.open(&KEY.seal(&compiled)).expect("a sealed entry is a miss");
        assert_eq!((again.code, again.reflection), (compiled.code, compiled.reflection));
    }
});
