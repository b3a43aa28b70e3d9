//! What the library does not offer yet.

pub fn capabilities() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

pub fn extensions() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

pub fn lowering_passes() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

pub fn run_passes(_: &str, _: &[&str]) -> llpc::Result<String> {
    Err(llpc::Error::Unsupported { feature: "running a pass alone".into() })
}
