//! One stage of a pipeline, as a program gives it.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;
use std::collections::BTreeMap;

/// An entry point of a module, with its constants.
#[derive(Debug, Clone, Copy)]
pub struct Shader<'a> {
    /// The SPIR-V module, in either byte order.
    pub spirv: &'a [u8],
    /// The entry point's name. `None` takes the module's first of the stage.
    pub entry_point: Option<&'a str>,
    /// What the entry point runs as.
    pub stage: Stage,
    /// Values for specialization constants.
    pub specialization: &'a Specialization,
}

/// The place of a shader in a pipeline.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    /// The one shader of a compute pipeline.
    #[default]
    Compute,
    /// It runs for each vertex of a draw.
    Vertex,
    /// It runs for each fragment of a primitive.
    Fragment,
}

impl Stage {
    pub(crate) fn execution_model(self) -> ExecutionModel {
        match self {
            Self::Compute => ExecutionModel::GLCompute,
            Self::Vertex => ExecutionModel::Vertex,
            Self::Fragment => ExecutionModel::Fragment,
        }
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
        })
    }
}

/// Specialization constants by `SpecId`, each as its little-endian bits, zero-extended.
pub type Specialization = BTreeMap<u32, u64>;

/// The bits that a `VkSpecializationMapEntry` picks from `data`, for a [`Specialization`].
pub fn specialization_value(data: &[u8], offset: u32, size: usize) -> Result<u64> {
    let bytes = data.get(offset as usize..).and_then(|rest| rest.get(..size));
    let fault = match bytes {
        _ if ![1, 2, 4, 8].contains(&size) => format!("has {size} bytes, not 1, 2, 4 or 8"),
        Some(bytes) => return Ok(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        None => format!("lies past the {} bytes of data", data.len()),
    };
    Err(Error::Pipeline(format!("the specialization constant at offset {offset} {fault}")))
}
