//! Small copies to the GPU that count as done, though no stream has them yet.
//!
//! Programs send each small input by itself and wait for it. Only later commands can see the
//! destination, so the queue's thread makes the runtime's slow call when the next of those comes.

use super::runtime::Stream;
use crate::device::Allocation;
use crate::error::Result;
use crate::memory::{DeviceAddress, MappedAddress};
use crate::sync::lock;
use std::sync::{Arc, Mutex};

/// More would hold up the next submission.
const MOST_WAITING: usize = 16;

#[derive(Default)]
pub struct Uploads(Mutex<Vec<(DeviceAddress, Vec<u8>)>>);

impl Uploads {
    pub fn add(&self, into: DeviceAddress, bytes: Vec<u8>, stream: &mut dyn Stream) -> Result {
        if lock(&self.0).len() >= MOST_WAITING {
            self.send(stream)?;
        }
        lock(&self.0).push((into, bytes));
        Ok(())
    }

    /// The lock keeps their destinations from being freed meanwhile.
    pub fn send(&self, stream: &mut dyn Stream) -> Result {
        lock(&self.0).drain(..).try_for_each(|(into, bytes)| stream.write(into, &bytes))
    }

    /// The same block of so many bytes, which takes its waiting uploads along when it is freed.
    pub fn watch(self: &Arc<Self>, block: Box<dyn Allocation>, bytes: u64) -> Box<dyn Allocation> {
        Box::new(Destination { block, bytes, uploads: self.clone() })
    }
}

struct Destination {
    block: Box<dyn Allocation>,
    bytes: u64,
    uploads: Arc<Uploads>,
}

impl Allocation for Destination {
    fn address(&self) -> DeviceAddress {
        self.block.address()
    }

    fn mapped(&self) -> Option<MappedAddress> {
        self.block.mapped()
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        let addresses = self.address().0..self.address().0 + self.bytes;
        lock(&self.uploads.0).retain(|(into, _)| !addresses.contains(&into.0));
    }
}
