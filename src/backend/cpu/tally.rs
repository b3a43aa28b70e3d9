//! A thread's own copies of the buffers that a shader [only counts in](super::analysis::tallies).
//!
//! Adding to a *tally* needs no lock, and no cache line that another core wants. It starts as zeros,
//! and is added to its buffer when the thread has run its workgroups.
#![allow(unsafe_code, reason = "the JIT boundary")]

use super::{Dispatch, costs};
use crate::abi::BufferDescriptor;
use crate::model::Reflection;
use memmap2::MmapMut;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Which of a kernel's resources can have a tally.
pub struct Plan {
    counted: Vec<usize>,
    buffers: Vec<usize>,
    invocations: u64,
}

/// The tallies of one thread in one dispatch.
#[derive(Default)]
pub struct Tallies {
    /// For each counted resource, or null where the code must use the buffer.
    pub pointers: SmallVec<[*mut u32; 4]>,
    open: SmallVec<[(BufferDescriptor, MmapMut); 1]>,
}

/// Memory for tallies, which holds only zeros.
pub type Spares = Vec<MmapMut>;

impl Plan {
    /// `counted` has a bit for each resource.
    pub fn new(counted: u64, reflection: &Reflection) -> Self {
        let is_buffer = |&index: &usize| reflection.resources[index].kind.is_buffer();
        let buffers = Vec::from_iter((0..reflection.resources.len()).filter(is_buffer));
        let is_counted = |&index: &usize| counted.unbounded_shr(index as u32) & 1 == 1;
        let counted = buffers.iter().copied().filter(is_counted).collect();
        Self { counted, buffers, invocations: reflection.invocations().into() }
    }

    /// Gives tallies to the buffers that overlap no other, and are small beside so many workgroups.
    ///
    /// # Safety
    /// `dispatch` is valid for the kernel.
    pub unsafe fn open(
        &self,
        dispatch: &Dispatch,
        workgroups: u64,
        spares: &mut Spares,
    ) -> Tallies {
        // SAFETY: the table has a pointer to a descriptor for each buffer.
        let describe = |index: usize| unsafe {
            dispatch.resources.add(index).read().cast::<BufferDescriptor>().read_unaligned()
        };
        let end = |it: BufferDescriptor| it.address + u64::from(it.range);
        let worth =
            workgroups.saturating_mul(self.invocations * costs::TALLIED_BYTES_PER_INVOCATION);
        let mut tallies = Tallies::default();
        for &index in &self.counted {
            let own = describe(index);
            let is_apart = |&other: &usize| {
                other == index
                    || end(describe(other)) <= own.address
                    || end(own) <= describe(other).address
            };
            let suits = u64::from(own.range) <= worth.min(costs::LARGEST_TALLY as u64)
                && own.address.is_multiple_of(4)
                && self.buffers.iter().all(is_apart);
            let take = || spares.pop().or_else(|| MmapMut::map_anon(costs::LARGEST_TALLY).ok());
            let mut memory = suits.then(take).flatten();
            tallies
                .pointers
                .push(memory.as_mut().map_or(std::ptr::null_mut(), |it| it.as_mut_ptr().cast()));
            tallies.open.extend(memory.map(|memory| (own, memory)));
        }
        tallies
    }
}

impl Tallies {
    /// # Safety
    /// The dispatch's buffers are still valid.
    pub unsafe fn add_to_buffers(self, spares: &mut Spares) {
        const LINE: usize = costs::CACHE_LINE as usize / 4;
        for (buffer, mut memory) in self.open {
            let sums: &mut [u32] =
                &mut bytemuck::cast_slice_mut(&mut memory)[..buffer.range as usize / 4];
            let start = std::ptr::with_exposed_provenance_mut::<u32>(buffer.address as usize);
            let lines = (0..).step_by(LINE).zip(sums.chunks_mut(LINE));
            for (first, line) in
                lines.filter(|(_, line)| line.iter().fold(0, |all, sum| all | sum) != 0)
            {
                for (index, sum) in (first..).zip(line).filter(|(_, sum)| **sum != 0) {
                    // SAFETY: the word is aligned and in range, and other threads only add to it.
                    unsafe { AtomicU32::from_ptr(start.add(index)) }
                        .fetch_add(std::mem::take(sum), Relaxed);
                }
            }
            spares.push(memory);
        }
    }
}
