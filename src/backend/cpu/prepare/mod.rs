//! Passes over the scalar function that leave the vectoriser few cases to handle.

pub mod addresses;
pub mod arenas;
pub mod builtins;
pub mod descriptors;
pub mod dots;
pub mod halves;
pub mod math;
pub mod offsets;
pub mod parameters;
pub mod private_arrays;
pub mod repeated;
pub mod runs;
pub mod scalarize;
pub mod unpacking;
pub mod unroll;
