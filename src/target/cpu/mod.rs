//! The CPU back end.

mod kernel;
mod settings;

pub use kernel::{Dispatch, Kernel, Scratch};
pub use settings::{Isa, MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE, Settings};

pub(crate) fn generate(_unit: &mut crate::pipeline::passes::Unit<'_>, _: &Settings) -> crate::Result<Vec<u8>> {
    Err(crate::Error::unsupported("the cpu target"))
}
