//! Finds the code and the textures for the images of a dispatch.

use super::Executor;
use crate::device::gpu::batch::{Arguments, Batch};
use crate::error::Result;
use crate::pipeline::{Code, Loaded};
use crate::sync::lock;
use llpc::abi::TextureDescription;
use llpc::{Bound, Resource, Texture};
use std::sync::Arc;

/// A texture that a dispatch could use.
struct Wanted {
    texture: Texture,
    description: TextureDescription,
    may_copy: bool,
}

impl Executor {
    /// Code for the formats, samplers and textures that are bound, if the pipeline awaits any.
    /// `bind` makes the arguments anew, should the batch be launched.
    pub(super) fn code_for_images(
        &mut self,
        code: &Code,
        arguments: &mut Arguments,
        bind: impl Fn(&mut Batch) -> Arguments,
    ) -> Result<Option<(Arc<Loaded>, Bound)>> {
        let Some(variants) = code.awaiting() else { return Ok(None) };
        let (mut bound, mut handles) = (Bound::default(), Vec::new());
        variants.describe(|resource| self.batch.images(arguments, resource), &mut bound);
        for wanted in self.wanted(&variants.awaited.textures, &code.reflection.resources, arguments)
        {
            let handle = self.texture(&wanted)?;
            bound.textures.extend(handle.and(Some(wanted.texture)));
            handles.extend(handle);
        }
        // Image descriptors lie in the block, so only a launch leaves it empty.
        if self.batch.block.is_empty() {
            *arguments = bind(&mut self.batch);
        }
        arguments.textures = handles;
        let bound = variants.admit(bound);
        Ok(Some((variants.get(&bound)?, bound)))
    }

    fn wanted(
        &self,
        textures: &[Texture],
        resources: &[Resource],
        arguments: &Arguments,
    ) -> Vec<Wanted> {
        let first = |resource: u32| {
            self.batch.images(arguments, resource as usize).next().unwrap_or_default()
        };
        let stored = self.batch.storage_views(resources, arguments);
        // It reads one level once, which does not repay a copy.
        let is_blit = stored.iter().any(|view| view.state.is_sampled_only());
        let describe = |&texture: &Texture| {
            let view = first(texture.image).view;
            let description = match texture.sampler {
                Some(sampler) => {
                    TextureDescription::new(&view, &first(sampler).sampler, texture.shape)?
                }
                None => TextureDescription::for_fetches(&view)?,
            };
            // A fetch would copy the first level a second time.
            let is_whole = view.levels == description.image.levels;
            let may_copy = view.state.is_sampled_only() && is_whole && !is_blit;
            Some(Wanted { texture, description, may_copy })
        };
        textures.iter().filter_map(describe).collect()
    }

    /// The handle of a texture that is ready for the next link, unless software must sample.
    fn texture(&mut self, &Wanted { description, may_copy, .. }: &Wanted) -> Result<Option<u64>> {
        let Some(handle) =
            may_copy.then(|| self.textures.on_copy(description, &self.context)).flatten()
        else {
            return Ok(self.textures.in_place(description, &self.context));
        };
        if self.textures.is_stale(&description.image) {
            self.launch()?;
            self.is_unmarked = true;
            self.textures.refresh(&description.image, &mut *self.stream)?;
        }
        Ok(Some(handle))
    }

    /// Frees the copies of images that have been destroyed.
    pub(super) fn drop_retired_copies(&mut self) -> Result {
        let retired = std::mem::take(&mut *lock(&self.context.retired));
        for memory in retired {
            if self.textures.has_copy_in(memory) {
                self.finish()?;
                self.textures.drop_copies_in(memory);
            }
        }
        Ok(())
    }
}
