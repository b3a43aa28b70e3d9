//! What the vectoriser needs to know about the prepared function.

pub mod access;
pub mod prefetch;
pub mod rows;
pub mod schedule;
pub mod shape;
pub mod shapes;
pub mod width;
