//! Finds the resources on whose state a shader's code depends.

use crate::ir::{Handle, ImageCall, Module};
use crate::model::{Awaited, Resource, Texture};
use spirv::ImageFormat;
use std::collections::BTreeSet;

/// Needs lowered IR.
pub fn find(module: Module<'_>, resources: &[Resource]) -> Awaited {
    let resource = |handle: Handle<'_>| handle.resource.as_u64().map(|index| index as u32);
    let (mut views, mut samplers) = (BTreeSet::new(), BTreeSet::new());
    let mut textures = BTreeSet::new();
    for (call, instruction) in module.functions().into_iter().flat_map(ImageCall::all_in) {
        if call.op.converts() && call.shape.format == ImageFormat::Unknown {
            views.extend(resource(call.image));
        }
        samplers.extend(call.operands.sampler.and_then(resource));
        textures.extend(Texture::for_call(&call, instruction.ty()));
    }
    let is_lone = |index: u32| resources[index as usize].count == Some(1);
    textures.retain(|it| views.contains(&it.image) && is_lone(it.image) && is_lone(it.sampler));
    Awaited {
        views: Vec::from_iter(views),
        samplers: Vec::from_iter(samplers),
        textures: Vec::from_iter(textures),
    }
}
