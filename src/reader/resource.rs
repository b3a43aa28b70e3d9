//! The variables that descriptors are bound to, as the reflection lists them.

use super::types::{ImageType, TypeInfo};
use super::{Flags, Id, Kind, Translator, Ty};
use crate::error::invalid;
use crate::ir::Handle;
use crate::model::{Qualifiers, Resource, ResourceKind, Stage};
use crate::{Error, Result, limits};
use spirv::{Dim, StorageClass};

impl<'a> Translator<'a> {
    /// Lists the variable `id`, and gives its first descriptor.
    pub(super) fn resource(
        &mut self,
        id: Id,
        class: StorageClass,
        ty: Ty<'a>,
    ) -> Result<Handle<'a>> {
        let (decorations, inner) = (self.index.decorations(id), ty.without_arrays());
        let kind = resource_kind(class, inner)?;
        let block = kind.is_buffer().then(|| self.block_layout(inner)).transpose()?;
        let members = if let Kind::Struct(members) = inner.kind { members } else { &[] };
        let member_flags = || members.iter().map(|member| member.decorations.flags);
        let on_any = member_flags().fold(decorations.flags, Flags::union);
        let on_all =
            decorations.flags | member_flags().reduce(Flags::intersection).unwrap_or_default();
        let resource = self.b.u32(self.reflection.resources.len() as u32);
        if matches!(inner.kind, Kind::Image(ImageType { dim: Dim::DimSubpassData, .. })) {
            let attachment =
                (self.reflection.resources.len() as u32, decorations.index.unwrap_or(0));
            match self.shader.stage {
                Stage::Fragment => self.interface()?.input_attachments.push(attachment),
                stage => {
                    return Err(Error::unsupported(format!(
                        "an input attachment in a {stage} shader"
                    )));
                }
            }
        }
        self.reflection.resources.push(Resource {
            name: self.index.name(id, None),
            set: decorations.set.unwrap_or(0),
            binding: decorations.binding.unwrap_or(0),
            kind,
            count: ty.flat_length(),
            block,
            image: super::describe::image_shape(inner),
            qualifiers: Qualifiers {
                read_only: on_all.contains(Flags::NON_WRITABLE),
                coherent: on_any.contains(Flags::COHERENT),
                aliased: on_any.contains(Flags::ALIASED),
                restrict: on_all.contains(Flags::RESTRICT),
            },
        });
        limits::RESOURCES.check(self.reflection.resources.len())?;
        Ok(Handle { resource, element: self.b.u32(0) })
    }
}

fn resource_kind(class: StorageClass, ty: &TypeInfo<'_>) -> Result<ResourceKind> {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    Ok(match (class, ty.kind) {
        (Uniform | StorageBuffer, Kind::Struct(_)) if !ty.is_block() => {
            return Err(invalid!("the buffer's struct %{} has no Block decoration", ty.id));
        }
        (Uniform, Kind::Struct(_)) if ty.flags.contains(Flags::BLOCK) => {
            ResourceKind::UniformBuffer
        }
        (Uniform | StorageBuffer, Kind::Struct(_)) => ResourceKind::StorageBuffer,
        (UniformConstant, Kind::Sampler) => ResourceKind::Sampler,
        (UniformConstant, Kind::Image(image) | Kind::SampledImage(image)) => match image {
            ImageType { dim: Dim::DimBuffer, sampled: 2, .. } => ResourceKind::StorageTexelBuffer,
            ImageType { dim: Dim::DimBuffer, .. } => ResourceKind::UniformTexelBuffer,
            _ if matches!(ty.kind, Kind::SampledImage(_)) => ResourceKind::CombinedImageSampler,
            ImageType { dim: Dim::DimSubpassData, .. } => ResourceKind::SampledImage,
            ImageType { sampled: 2, .. } => ResourceKind::StorageImage,
            _ => ResourceKind::SampledImage,
        },
        _ => return Err(invalid!("a {class:?} variable cannot hold the type %{}", ty.id)),
    })
}
