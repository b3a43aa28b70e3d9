//! Finds the resources on whose state a shader's code depends.

use crate::ir::{Handle, ImageCall, Module};
use crate::model::{Awaited, Resource, ResourceKind, Texture};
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
    // A texture's cache would not see the shader's own stores.
    let is_sampled = |index: u32| resources[index as usize].kind != ResourceKind::StorageImage;
    textures.retain(|&Texture { image, sampler, .. }| {
        views.contains(&image) && is_sampled(image) && is_lone(image) && sampler.is_none_or(is_lone)
    });
    Awaited {
        views: Vec::from_iter(views),
        samplers: Vec::from_iter(samplers),
        textures: Vec::from_iter(textures),
    }
}
