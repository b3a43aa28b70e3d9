//! The textures that dispatches have needed. One only describes memory, so it never goes stale.

use super::Context;
use super::runtime::Texture;
use llpc::abi::TextureDescription;
use rustc_hash::FxHashMap;

/// The hardware has a table of samplers that is about twice as long.
const MOST_TEXTURES: usize = 2048;

/// With `None` for what the runtime has refused.
#[derive(Default)]
pub struct Textures(FxHashMap<TextureDescription, Option<Box<dyn Texture>>>);

impl Textures {
    /// `None` leaves it to the software path.
    pub fn handle(&mut self, description: TextureDescription, context: &Context) -> Option<u64> {
        let create = || context.runtime.create_texture(&description);
        self.0.entry(description).or_insert_with(create).as_ref().map(|texture| texture.handle())
    }

    /// Whether they should be dropped, once no launch uses them.
    pub fn are_too_many(&self) -> bool {
        self.0.len() >= MOST_TEXTURES
    }
}
