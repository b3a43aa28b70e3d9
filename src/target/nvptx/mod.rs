//! The NVIDIA back end.

/// Which NVIDIA GPU to compile for.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Settings {
    /// The compute capability times ten, as in `sm_90`.
    pub sm: u32,
}

pub(crate) fn generate(
    _unit: &mut crate::pipeline::passes::Unit<'_>,
    _: &Settings,
) -> crate::Result<Vec<u8>> {
    Err(crate::Error::unsupported("the nvptx target"))
}
