//! A short, seeded round of what the `spirv` fuzz target does.

#[path = "../../fuzz/modules/mod.rs"]
pub mod modules;

use crate::support::shaders_in;

#[test]
fn damaged_modules_give_code_or_an_error() {
    let (mut random, mut compiled) = (fastrand::Rng::with_seed(1), Vec::new());
    for (name, spirv) in ["shaders/features", "shaders/cases/core"].into_iter().flat_map(shaders_in)
    {
        for round in 0..40 {
            let outcome = modules::check(&modules::mutate(&spirv, &mut random));
            compiled.push(outcome.unwrap_or_else(|error| panic!("{name}, round {round}: {error}")));
        }
    }
    // Mutants that all stopped in the reader would test no pass, and ones that all passed no check.
    let share = compiled.iter().filter(|&&it| it).count() as f64 / compiled.len() as f64;
    assert!((0.1..0.9).contains(&share), "{share} of the mutants compile");
}
