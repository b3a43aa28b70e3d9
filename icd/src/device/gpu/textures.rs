//! The textures that dispatches have needed.
//!
//! One over linear memory only describes it, and so never goes stale. An image that only transfers
//! write is sampled from a tiled copy, which is refreshed at its first use after a write.

use super::Context;
use super::runtime::{Stream, Texture, Tiled};
use crate::error::Result;
use crate::memory::Span;
use llpc::abi::{TextureDescription, TextureImage};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// The hardware has a table of samplers that is about twice as long.
const MOST_TEXTURES: usize = 2048;

/// With `None` for what the runtime has refused.
type Made = FxHashMap<TextureDescription, Option<Box<dyn Texture>>>;

#[derive(Default)]
pub struct Textures {
    in_place: Made,
    /// By the address of their image.
    copies: BTreeMap<u64, Vec<TiledCopy>>,
    /// The most bytes that any of those images spans.
    longest: u64,
    count: usize,
}

struct TiledCopy {
    image: TextureImage,
    /// Come before what they sample, to be dropped first.
    textures: Made,
    tiled: Option<Box<dyn Tiled>>,
    is_stale: bool,
}

impl Textures {
    /// `None` leaves it to the software path.
    pub fn in_place(&mut self, description: TextureDescription, context: &Context) -> Option<u64> {
        let create = || context.runtime.create_texture(&description);
        handle(&mut self.in_place, description, &mut self.count, create)
    }

    /// For an image whose writes are all [noted](Self::note_write).
    pub fn on_copy(&mut self, description: TextureDescription, context: &Context) -> Option<u64> {
        let (image, here) =
            (description.image, self.copies.entry(description.image.address).or_default());
        let index = here.iter().position(|copy| copy.image == image).unwrap_or(here.len());
        if index == here.len() {
            self.longest = self.longest.max(image.end() - image.address);
            let tiled = context.runtime.create_tiled(&image);
            here.push(TiledCopy { image, textures: Made::default(), tiled, is_stale: true });
        }
        let TiledCopy { textures, tiled, .. } = &mut here[index];
        let tiled = tiled.as_deref()?;
        handle(textures, description, &mut self.count, || tiled.create_texture(&description))
    }

    pub fn is_stale(&mut self, image: &TextureImage) -> bool {
        self.copy_of(image).is_some_and(|copy| copy.is_stale)
    }

    /// Needs the stream to have all launches that write the image or read its copy.
    pub fn refresh(&mut self, image: &TextureImage, stream: &mut dyn Stream) -> Result {
        let Some(TiledCopy { tiled: Some(tiled), is_stale, .. }) = self.copy_of(image) else {
            return Ok(());
        };
        *is_stale = false;
        tiled.refresh(stream)
    }

    fn copy_of(&mut self, image: &TextureImage) -> Option<&mut TiledCopy> {
        self.copies.get_mut(&image.address)?.iter_mut().find(|copy| copy.image == *image)
    }

    pub fn note_write(&mut self, written: Range<u64>) {
        let first = written.start.saturating_sub(self.longest);
        let near = self.copies.range_mut(first..written.end.max(first));
        for copy in near.flat_map(|(_, copies)| copies) {
            copy.is_stale |= copy.image.end() > written.start;
        }
    }

    pub fn has_copy_in(&self, memory: Span) -> bool {
        self.copies.range(memory.addresses()).next().is_some()
    }

    /// No launch may still use them.
    pub fn drop_copies_in(&mut self, memory: Span) {
        while let Some((&address, _)) = self.copies.range(memory.addresses()).next() {
            let dropped = self.copies.remove(&address).into_iter().flatten();
            self.count -= dropped.map(|copy| copy.textures.len()).sum::<usize>();
        }
    }

    /// Whether they should be [dropped](Self::drop_textures).
    pub fn are_too_many(&self) -> bool {
        self.count >= MOST_TEXTURES
    }

    /// No launch may still use them. The copies stay.
    pub fn drop_textures(&mut self) {
        self.in_place.clear();
        self.copies.values_mut().flatten().for_each(|copy| copy.textures.clear());
        self.count = 0;
    }
}

fn handle(
    made: &mut Made,
    description: TextureDescription,
    count: &mut usize,
    create: impl FnOnce() -> Option<Box<dyn Texture>>,
) -> Option<u64> {
    let texture = made.entry(description).or_insert_with(|| {
        *count += 1;
        create()
    });
    texture.as_ref().map(|texture| texture.handle())
}
