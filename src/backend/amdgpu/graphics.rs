//! Vertex and fragment shaders.

use crate::backend::Stages;
use crate::{Error, Result};

pub fn generate(stages: &mut Stages<'_>) -> Result<Vec<u8>> {
    let _ = (stages.state, stages.layout);
    Err(Error::unsupported("a graphics pipeline on amdgpu"))
}
