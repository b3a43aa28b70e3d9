//! The references that a command buffer held before it was reset.
//!
//! Programs bind the same objects in the same order for each frame. To drop a reference and take it
//! again is two atomic operations, which would be a third of what a dispatch costs to record.

use std::collections::VecDeque;
use std::sync::Arc;

pub struct Spares<T>(VecDeque<Arc<T>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Spares<T> {
    pub fn extend(&mut self, references: impl Iterator<Item = Arc<T>>) {
        self.0.extend(references);
    }

    /// A reference to `object`: the next of these, or else one from `share`.
    pub fn take(&mut self, object: &T, share: impl FnOnce() -> Arc<T>) -> Arc<T> {
        self.0.pop_front().filter(|next| std::ptr::eq(&**next, object)).unwrap_or_else(share)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spare_is_taken_for_its_own_object_and_dropped_for_another() {
        let (one, other, mut spares) = (Arc::new(1), Arc::new(2), Spares::default());
        spares.extend([one.clone(), one.clone()].into_iter());
        let taken = [spares.take(&one, || unreachable!()), spares.take(&other, || other.clone())];
        assert_eq!(taken.each_ref().map(|it| (**it, Arc::strong_count(it))), [(1, 2), (2, 2)]);
    }
}
