//! Compressed images that shaders both sample and write, through a view of their blocks.
//!
//! Their decoded copies are refreshed after each dispatch that has such a view bound. Descriptors
//! hold only addresses, so the images are listed here by theirs. The list is almost always empty.

use super::Image;
use super::transfer::Origin;
use crate::sync::lock;
use std::sync::{Arc, Mutex, Weak};

static IMAGES: Mutex<Vec<Weak<Image>>> = Mutex::new(Vec::new());

pub(super) fn register(image: &Arc<Image>) {
    lock(&IMAGES).push(Arc::downgrade(image));
}

/// Must follow a dispatch whose storage images have views at `addresses`.
pub fn refresh(addresses: impl Iterator<Item = u64> + Clone) {
    live_images().iter().for_each(|image| image.refresh_if_among(addresses.clone()));
}

fn live_images() -> Vec<Arc<Image>> {
    let mut images = lock(&IMAGES);
    images.retain(|image| image.strong_count() > 0);
    images.iter().filter_map(Weak::upgrade).collect()
}

impl Image {
    fn refresh_if_among(&self, mut addresses: impl Iterator<Item = u64>) {
        let (Ok(memory), Some(decoded)) = (self.memory(), self.decoded) else { return };
        let layout = self.layout;
        if addresses.any(|address| address.wrapping_sub(memory.address()) < layout.size()) {
            for level in 0..layout.levels() {
                let [width, height, depth] = layout.extent(level);
                let origin = Origin { level, position: [0; 3], is_3d: self.is_3d };
                decoded.refresh(memory, origin, [width, height, depth * layout.layers()]);
            }
        }
    }
}
