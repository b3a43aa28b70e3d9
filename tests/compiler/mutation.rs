//! A short, seeded round of what the `spirv` fuzz target does.

#[path = "../../fuzz/modules.rs"]
mod modules;

use crate::support::shaders_in;

#[test]
fn damaged_modules_give_code_or_an_error() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, spirv) in ["shaders/features", "shaders/cases/core"].into_iter().flat_map(shaders_in)
    {
        for round in 0..40 {
            let damaged = modules::mutate(&spirv, &mut random);
            modules::check(&damaged)
                .unwrap_or_else(|error| panic!("{name}, round {round}: {error}"));
        }
    }
}
