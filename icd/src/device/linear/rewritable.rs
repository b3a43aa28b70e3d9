//! Compressed images that shaders both sample and write, through a view of their blocks.
//!
//! Their decoded copies are refreshed after each dispatch that has such a view bound. Descriptors
//! hold only addresses, so the images are listed here by theirs. The list is almost always empty.

use super::transfer::Origin;
use super::{Mover, Texels};
use crate::error::Result;
use crate::sync::lock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

#[derive(Default)]
pub struct Rewritable {
    images: Mutex<Vec<Weak<Texels>>>,
    /// Spares dispatches the lock.
    is_in_use: AtomicBool,
}

impl Rewritable {
    pub(super) fn register(&self, image: &Arc<Texels>) {
        lock(&self.images).push(Arc::downgrade(image));
        self.is_in_use.store(true, Relaxed);
    }

    /// Must follow a dispatch whose storage images have views at `addresses`.
    pub fn refresh(
        &self,
        addresses: impl Iterator<Item = u64> + Clone,
        mover: &mut dyn Mover,
    ) -> Result {
        if self.is_in_use.load(Relaxed) && addresses.clone().next().is_some() {
            for image in self.live_images() {
                image.refresh_if_among(addresses.clone(), mover)?;
            }
        }
        Ok(())
    }

    fn live_images(&self) -> Vec<Arc<Texels>> {
        let mut images = lock(&self.images);
        images.retain(|image| image.strong_count() > 0);
        images.iter().filter_map(Weak::upgrade).collect()
    }
}

impl Texels {
    fn refresh_if_among(
        &self,
        mut addresses: impl Iterator<Item = u64>,
        mover: &mut dyn Mover,
    ) -> Result {
        let (Ok(memory), Some(decoded)) = (self.memory(), self.decoded) else { return Ok(()) };
        let layout = self.layout;
        if addresses.any(|address| address.wrapping_sub(memory.address().0) < layout.size()) {
            for level in 0..layout.levels() {
                let [width, height, depth] = layout.extent(level);
                let origin = Origin { level, position: [0; 3], is_3d: self.is_3d };
                decoded.refresh(memory, origin, [width, height, depth * layout.layers()], mover)?;
            }
        }
        Ok(())
    }
}
