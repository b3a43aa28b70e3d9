//! Finds the resources on whose state a shader's code depends.

use crate::ir::{Handle, ImageCall, Module};
use crate::model::Awaited;
use spirv::ImageFormat;
use std::collections::BTreeSet;

/// Needs lowered IR.
pub fn find(module: Module<'_>) -> Awaited {
    let resource = |handle: Handle<'_>| handle.resource.as_u64().map(|index| index as u32);
    let (mut views, mut samplers) = (BTreeSet::new(), BTreeSet::new());
    for (call, _) in module.functions().into_iter().flat_map(ImageCall::all_in) {
        if call.op.converts() && call.shape.format == ImageFormat::Unknown {
            views.extend(resource(call.image));
        }
        samplers.extend(call.operands.sampler.and_then(resource));
    }
    Awaited { views: Vec::from_iter(views), samplers: Vec::from_iter(samplers) }
}
