//! What the vectoriser needs to know about the prepared function.

pub mod access;
pub mod bits;
pub mod cover;
pub mod groups;
pub mod hunch;
pub mod indices;
pub mod prefetch;
pub mod price;
pub mod products;
pub mod quads;
pub mod schedule;
pub mod shape;
pub mod shapes;
pub mod table;
pub mod tallies;
pub mod width;
