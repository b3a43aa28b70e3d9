//! Command pools and descriptor pools.

use crate::sync::lock;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, MutexGuard};

/// The owner of the command buffers or descriptor sets that were allocated from it.
pub struct Pool<T>(Mutex<FxHashMap<usize, Arc<T>>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    pub fn insert(&self, member: Arc<T>) {
        self.members().insert(Arc::as_ptr(&member).addr(), member);
    }

    pub fn remove(&self, address: usize) {
        self.members().remove(&address);
    }

    pub fn clear(&self) {
        self.members().clear();
    }

    pub fn for_each(&self, action: impl Fn(&T)) {
        self.members().values().for_each(|member| action(member));
    }

    fn members(&self) -> MutexGuard<'_, FxHashMap<usize, Arc<T>>> {
        lock(&self.0)
    }
}
