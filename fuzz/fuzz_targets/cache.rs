//! Any bytes as a cache entry, of either kind of pipeline.
#![no_main]

use llpc::cache::{Entry, Key};
use llpc::{Compiled, CompiledGraphics};

const KEY: Key = Key([0; 32]);

fn check<T: Entry>(bytes: &[u8]) {
    assert!(KEY.open_as::<T>(bytes).is_none(), "an entry without a checksum is a hit");
    // With a right checksum, the bytes reach the decoder.
    let checksum = blake3::keyed_hash(&KEY.0, bytes);
    if let Some(compiled) = KEY.open_as::<T>(&[bytes, checksum.as_bytes()].concat()) {
        let entry = KEY.seal_as(&compiled);
        let again: T = KEY.open_as(&entry).expect("a sealed entry is a miss");
        assert!(KEY.seal_as(&again) == entry, "an entry changes when it is opened");
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<Compiled>(bytes);
    check::<CompiledGraphics>(bytes);
});
