//! Compressed images that shaders both sample and write, through a view of their blocks.
//!
//! Their decoded copies are refreshed after each dispatch that has such a view bound. Descriptors
//! hold only addresses, so the images are listed here by theirs. The list is almost always empty.

use super::Image;
use super::transfer::Origin;
use crate::command::Command;
use crate::sync::lock;
use std::sync::{Arc, Mutex, Weak};

static IMAGES: Mutex<Vec<Weak<Image>>> = Mutex::new(Vec::new());

pub(super) fn register(image: &Arc<Image>) {
    lock(&IMAGES).push(Arc::downgrade(image));
}

/// What must follow a dispatch whose storage images have views at `addresses`.
pub fn refreshes(addresses: impl Iterator<Item = u64> + Clone) -> Vec<Command> {
    let mut images = lock(&IMAGES);
    images.retain(|image| image.strong_count() > 0);
    images.iter().filter_map(|image| image.upgrade()?.refresh_if_among(addresses.clone())).collect()
}

impl Image {
    fn refresh_if_among(&self, mut addresses: impl Iterator<Item = u64>) -> Option<Command> {
        let (memory, decoded, layout, is_3d) =
            (self.memory().ok()?, self.decoded?, self.layout, self.is_3d);
        addresses.find(|address| address.wrapping_sub(memory.address()) < layout.size())?;
        Some(Command::Transfer(Box::new(move || {
            for level in 0..layout.levels() {
                let [width, height, depth] = layout.extent(level);
                let origin = Origin { level, position: [0; 3], is_3d };
                decoded.refresh(memory, origin, [width, height, depth * layout.layers()]);
            }
        })))
    }
}
