//! The table in which a kernel finds its descriptors: the address of each resource's array, and
//! then the length of each.
#![allow(unsafe_code, reason = "reads descriptors where kernels do")]

use super::memory::pointer;
use crate::command::{Dispatch, Place, Recording};
use crate::error::{Error, Result};
use llpc::abi::{BufferDescriptor, ImageDescriptor, descriptor_stride};
use llpc::{Resource, ResourceKind};
use std::ptr;

#[derive(Default)]
pub struct Table {
    entries: Vec<usize>,
    /// Copies of the arrays that are shorter than the shader declares, with null descriptors added.
    padded: Vec<Vec<u64>>,
}

/// The table of one dispatch, which borrows the recording that it points into.
pub struct Filled<'a> {
    entries: &'a [usize],
    resources: &'a [Resource],
}

impl Table {
    pub fn fill<'a>(
        &'a mut self,
        dispatch: &'a Dispatch,
        recording: &'a Recording,
    ) -> Result<Filled<'a>> {
        let resources = &dispatch.pipeline.code.reflection.resources;
        self.padded.clear();
        self.entries.resize(2 * resources.len(), 0);
        let (addresses, lengths) = self.entries.split_at_mut(resources.len());
        for (index, (resource, bound)) in dispatch.bound(recording).enumerate() {
            let mut array = match bound.place {
                Place::InSet { set, offset } => {
                    pointer(recording.sets[set as usize].address(offset)).cast_const()
                }
                Place::Recorded(index) => recording.data[index..].as_ptr().cast(),
            };
            let declared = resource.count.unwrap_or(1).max(1);
            if bound.count < declared {
                // SAFETY: the recording holds that many descriptors there.
                let padded = unsafe { pad(array, bound.count, declared, resource.kind) }?;
                array = padded.as_ptr().cast();
                self.padded.push(padded);
            }
            addresses[index] = array.expose_provenance();
            lengths[index] = bound.count.max(declared) as usize;
        }
        Ok(Filled { entries: &self.entries, resources })
    }
}

impl Filled<'_> {
    pub fn addresses(&self) -> *const *const u8 {
        self.entries.as_ptr().cast()
    }

    /// The first descriptor of a resource, or a null one if it is no buffer.
    pub fn buffer(&self, index: usize) -> BufferDescriptor {
        let array = ptr::with_exposed_provenance::<BufferDescriptor>(self.entries[index]);
        // SAFETY: `fill` found at least one descriptor of a buffer there, and it is still borrowed.
        let read = || unsafe { array.read_unaligned() };
        self.resources[index].kind.is_buffer().then(read).unwrap_or_default()
    }

    /// Copies the start of that buffer, as far as its range has whole words.
    pub fn read_buffer(&self, index: usize, words: &mut [u32]) {
        let BufferDescriptor { address, range, .. } = self.buffer(index);
        let first = ptr::with_exposed_provenance::<u32>(address as usize);
        for (at, word) in (0..range as usize / 4).zip(words) {
            // SAFETY: a descriptor is cut to its memory, which the kernel is about to read too.
            *word = unsafe { first.add(at).read_unaligned() };
        }
    }

    /// Where the views of all storage images start.
    pub fn storage_views(&self) -> impl Iterator<Item = u64> + Clone {
        let is_storage = |&index: &usize| self.resources[index].kind == ResourceKind::StorageImage;
        let images = (0..self.resources.len()).filter(is_storage);
        images.flat_map(|index| self.images(index)).map(|image| image.view.address)
    }

    /// The descriptors of a resource, or none if it is a buffer.
    pub fn images(&self, index: usize) -> impl ExactSizeIterator<Item = ImageDescriptor> + Clone {
        let array = ptr::with_exposed_provenance::<ImageDescriptor>(self.entries[index]);
        let is_buffer = self.resources[index].kind.is_buffer();
        let length = if is_buffer { 0 } else { self.entries[self.resources.len() + index] };
        // SAFETY: `fill` found `length` image descriptors there, and they are still borrowed.
        (0..length).map(move |index| unsafe { array.add(index).read_unaligned() })
    }
}

/// A copy of `count` descriptors, followed by null ones up to `length`.
///
/// # Safety
/// `array` must hold `count` descriptors of `kind`, and `count` be less than `length`.
unsafe fn pad(array: *const u8, count: u32, length: u32, kind: ResourceKind) -> Result<Vec<u64>> {
    let stride = descriptor_stride(kind);
    let mut padded =
        bytemuck::try_zeroed_vec::<u64>(length as usize * stride / size_of::<u64>())
            .map_err(|()| Error::host(format!("no memory for {length} null descriptors")))?;
    // SAFETY: the caller's promise.
    unsafe { array.copy_to_nonoverlapping(padded.as_mut_ptr().cast(), count as usize * stride) };
    Ok(padded)
}
