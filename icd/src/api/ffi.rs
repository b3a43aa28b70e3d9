//! Vulkan's C idioms as types: outputs, counted arrays and `pNext` chains.

use ash::vk::{self, TaggedStructure};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

/// A place for a result. What it holds before is not read.
pub struct Out<'a, T>(pub(super) &'a mut MaybeUninit<T>);

impl<T> Out<'_, T> {
    pub fn set(self, value: T) {
        self.0.write(value);
    }
}

/// A counted array, whose pointer may be anything when it is empty.
pub unsafe fn slice<'a, T>(start: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count @ 1..) if !start.is_null() => std::slice::from_raw_parts(start, count),
        _ => &[],
    }
}

/// Answers a query that is made twice: for the count, then for as many items as fit.
pub unsafe fn enumerate<T, U>(
    items: &[T],
    count: &mut u32,
    out: *mut U,
    mut fill: impl FnMut(&mut U, &T),
) -> vk::Result {
    if out.is_null() {
        *count = items.len() as u32;
        return vk::Result::SUCCESS;
    }
    *count = (*count).min(items.len() as u32);
    for (index, item) in items[..*count as usize].iter().enumerate() {
        fill(&mut *out.add(index), item);
    }
    if (*count as usize) < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

/// The entry point of an enumeration that finds nothing.
pub fn enumerate_nothing(count: Out<'_, u32>) {
    count.set(0);
}

/// The structures of a `pNext` chain. They are `mut` only if the chain is an output.
pub unsafe fn chain(first: *const c_void) -> impl Iterator<Item = Link> {
    let link = |at: *const c_void| ptr::NonNull::new(at.cast_mut().cast()).map(Link);
    std::iter::successors(link(first), move |previous| link(previous.0.as_ref().p_next.cast()))
}

/// One structure of a chain.
#[derive(Clone, Copy)]
pub struct Link(ptr::NonNull<vk::BaseOutStructure<'static>>);

impl Link {
    pub unsafe fn get<'a, T: TaggedStructure>(self) -> Option<&'a T> {
        (self.0.as_ref().s_type == T::STRUCTURE_TYPE).then(|| self.0.cast().as_ref())
    }

    pub unsafe fn get_mut<'a, T: TaggedStructure>(self) -> Option<&'a mut T> {
        (self.0.as_ref().s_type == T::STRUCTURE_TYPE).then(|| self.0.cast().as_mut())
    }
}

/// A structure that is newer than ash, by its `sType` and the number of its 32-bit members.
#[repr(C)]
pub struct Newer<const TYPE: i32, const WORDS: usize> {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    pub words: [u32; WORDS],
}

// SAFETY: each use takes the type and the number of members from the registry.
unsafe impl<const TYPE: i32, const WORDS: usize> TaggedStructure for Newer<TYPE, WORDS> {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(TYPE);
}

/// The structure of type `T` in an input chain.
pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    chain(first).find_map(|link| link.get())
}

/// The structure of type `T` in an output chain.
pub unsafe fn find_mut<'a, T: TaggedStructure>(first: *mut c_void) -> Option<&'a mut T> {
    chain(first).find_map(|link| link.get_mut())
}

/// `text` as a fixed array with a final NUL, cut short if it must be.
pub fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut bytes = text.bytes().take(N - 1);
    std::array::from_fn(|_| bytes.next().unwrap_or(0) as c_char)
}
