//! SPIR-V to LLVM IR.

pub fn read(_unit: &mut crate::pipeline::passes::Unit<'_>) -> crate::Result<()> {
    Err(crate::Error::unsupported("reading SPIR-V"))
}
