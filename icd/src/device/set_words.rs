//! A descriptor set in the host's ordinary memory.

use super::SetMemory;
use crate::error::{Error, Result};
use crate::memory::DeviceAddress;
use std::sync::atomic::AtomicU32;

pub struct SetWords(Vec<AtomicU32>);

impl SetWords {
    pub fn new(count: usize) -> Result<Self> {
        let mut words = Vec::new();
        words.try_reserve_exact(count).map_err(Error::host)?;
        words.resize_with(count, AtomicU32::default);
        Ok(Self(words))
    }
}

impl SetMemory for SetWords {
    fn address(&self) -> DeviceAddress {
        DeviceAddress(self.0.as_ptr().expose_provenance() as u64)
    }

    fn words(&self) -> &[AtomicU32] {
        &self.0
    }
}
