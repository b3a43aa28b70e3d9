//! Numbers that applications attach to objects. Few do, so objects keep no room for them.

use super::entry::entry_points;
use super::ffi::{Handle, Out, Unused, create_default, destroy};
use crate::sync::lock;
use ash::vk;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// The numbers by the addresses of their object and their slot.
static DATA: Mutex<BTreeMap<(usize, usize), u64>> = Mutex::new(BTreeMap::new());
static IS_IN_USE: AtomicBool = AtomicBool::new(false);

/// A `VkPrivateDataSlot`, of which only the address matters.
type Slot = u8;

entry_points! {
    vkCreatePrivateDataSlot(4) => create_default::<Slot>,
    vkDestroyPrivateDataSlot(2) => destroy_slot,
    vkSetPrivateData(5) => set,
    vkGetPrivateData(5) => get,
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

unsafe fn destroy_slot(device: Unused, slot: Handle<Slot>) {
    lock(&DATA).retain(|key, _| key.1 != slot.id());
    destroy(device, slot);
}

fn set(_device: Unused, _type: Unused, object: usize, slot: Handle<Slot>, data: u64) -> vk::Result {
    IS_IN_USE.store(true, SeqCst);
    lock(&DATA).insert((object, slot.id()), data);
    vk::Result::SUCCESS
}

fn get(_device: Unused, _type: Unused, object: usize, slot: Handle<Slot>, out: Out<u64>) {
    out.set(lock(&DATA).get(&(object, slot.id())).copied().unwrap_or(0));
}
