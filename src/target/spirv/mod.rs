//! The SPIR-V back end.

pub(crate) fn generate(_unit: &mut crate::pipeline::passes::Unit<'_>) -> crate::Result<Vec<u8>> {
    Err(crate::Error::unsupported("the spirv target"))
}
