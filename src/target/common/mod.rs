//! What several back ends share, written once.
