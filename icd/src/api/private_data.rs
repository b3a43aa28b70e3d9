//! Numbers that applications attach to objects. Few do, so objects keep no room for them.

use super::entry::entry_points;
use super::ffi::Out;
use super::handle::{Handle, create_default, destroy};
use crate::sync::lock;
use ash::vk;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The numbers by the addresses of their object and their slot.
static DATA: Mutex<BTreeMap<(usize, usize), u64>> = Mutex::new(BTreeMap::new());
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// A `VkPrivateDataSlot`, of which only the address matters.
#[derive(Default)]
pub struct Slot;

entry_points! {
    PFN_vkCreatePrivateDataSlot(_, _, _, out) => create_default::<vk::PrivateDataSlot>,
    PFN_vkDestroyPrivateDataSlot(_, slot, _) => destroy_slot,
    PFN_vkSetPrivateData(_, _, object, slot, data) => set,
    PFN_vkGetPrivateData(_, _, object, slot, out) => get,
}

/// Clears what an earlier object at `address` left behind.
pub fn forget(address: usize) {
    if IS_IN_USE.load(SeqCst) {
        let mut data = lock(&DATA);
        while let Some((&key, _)) = data.range((address, 0)..=(address, usize::MAX)).next() {
            data.remove(&key);
        }
    }
}

unsafe fn destroy_slot(slot: Handle<'_, Slot>) {
    lock(&DATA).retain(|key, _| key.1 != slot.id());
    destroy(slot);
}

fn set(object: u64, slot: Handle<'_, Slot>, data: u64) -> vk::Result {
    IS_IN_USE.store(true, SeqCst);
    lock(&DATA).insert((object as usize, slot.id()), data);
    vk::Result::SUCCESS
}

fn get(object: u64, slot: Handle<'_, Slot>, out: Out<'_, u64>) {
    out.set(lock(&DATA).get(&(object as usize, slot.id())).copied().unwrap_or(0));
}
