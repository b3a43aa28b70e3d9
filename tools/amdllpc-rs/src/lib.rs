//! The input format that is `amdllpc-rs`'s own, as a library so that it can be fuzzed.

pub mod pipe;
