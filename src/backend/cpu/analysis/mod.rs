//! What the vectoriser needs to know about the prepared function.

pub mod access;
pub mod groups;
pub mod indices;
pub mod prefetch;
pub mod schedule;
pub mod shape;
pub mod shapes;
pub mod width;
