//! What several back ends share, written once.
pub mod dwords;
pub mod image;
pub mod offsets;
pub mod saturate;
pub mod variables;
