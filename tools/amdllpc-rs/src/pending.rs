//! What the library does not offer yet.

pub fn capabilities() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

pub fn extensions() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}
