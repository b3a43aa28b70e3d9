//! Any bytes as SPIR-V, through code generation.
#![no_main]

#[path = "../modules/mod.rs"]
mod modules;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modules::check(bytes).unwrap();
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u32(..8) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let mutated = modules::mutate(&data[..size], &mut random);
    let size = mutated.len().min(most);
    data[..size].copy_from_slice(&mutated[..size]);
    size
});
