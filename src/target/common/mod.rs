//! What several back ends share, written once.
pub mod image;
