//! Compiled CPU code, loaded and ready to run.
#![allow(unsafe_code, reason = "the JIT boundary")]

use super::float_mode::{FloatMode, flushes_denormals};
use super::loader::Image;
use super::tally::{self, Tallies};
use crate::model::Compiled;
use crate::{Error, Result, stack};
use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;
use std::ops::Range;

/// Code fetches 8- and 16-bit values as whole words, counted from the start of their buffer or
/// block. So it may read this many bytes past the end, which it never uses.
pub const READ_SLACK: usize = 3;

/// The stack for the runtime's functions, of which `debugPrintfEXT` needs most.
const RUNTIME_STACK_BYTES: usize = 128 << 10;

/// Arrays live in [`Scratch`], so a frame holds only spills. Each has an instruction that stores it,
/// and no store fills more bytes than this for each of its own.
const FRAME_BYTES_PER_CODE_BYTE: usize = 16;

/// The arguments of one dispatch.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Dispatch {
    /// For each of [`Reflection::resources`](crate::Reflection::resources), in order, the address
    /// of its array of [descriptors](crate::abi). With
    /// [`robust_descriptor_indices`](crate::Options::robust_descriptor_indices), the length of each
    /// array follows in the same order, as a `usize` of at least 1.
    pub resources: *const *const u8,
    /// The push constants: at least the size of the shader's block.
    pub push_constants: *const u8,
    /// The number of workgroups along x, y and z.
    pub group_count: [u32; 3],
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
}

/// The name of the generated function, of type [`Entry`].
pub(super) const ENTRY_SYMBOL: &str = "llpc_run";
/// The name of the generated constant that holds a [`ScratchLayout`].
pub(super) const SCRATCH_SYMBOL: &str = "llpc_scratch";

/// Runs the workgroups whose x is in `x_start..x_end` and whose y is in `y_start..y_end`. Neither
/// is empty.
type Entry = unsafe extern "C" fn(
    dispatch: *const Dispatch,
    printf_formats: *const Vec<String>,
    workgroup: *mut u8,
    private: *mut u8,
    saved: *mut u8,
    tallies: *const *mut u32,
    x_start: u32,
    x_end: u32,
    y_start: u32,
    y_end: u32,
    z: u32,
);

/// Where the three blocks of working memory begin in a [`Scratch`], and its whole size.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ScratchLayout {
    pub workgroup: u64,
    pub private: u64,
    /// The values that subgroups keep across barriers.
    pub saved: u64,
    pub bytes: u64,
    /// A bit for each resource that may have a [tally].
    pub counted: u64,
}

/// The working memory of one thread. It grows to fit, and serves any kernel.
#[derive(Default)]
pub struct Scratch {
    memory: Option<MmapMut>,
    tallies: tally::Spares,
}

impl Scratch {
    fn at_least(&mut self, bytes: usize) -> Result<*mut u8> {
        let memory = match self.memory.take().filter(|memory| memory.len() >= bytes) {
            Some(memory) => memory,
            None => MmapMut::map_anon(bytes.max(1)).map_err(|error| {
                Error::System(format!("no working memory for a shader: {error}"))
            })?,
        };
        Ok(self.memory.insert(memory).as_mut_ptr())
    }
}

/// A pipeline's code in executable memory, which dropping it frees.
pub struct Kernel {
    _image: Image,
    entry: Entry,
    layout: ScratchLayout,
    tallies: tally::Plan,
    printf_formats: Vec<String>,
    float_mode: u32,
    stack_bytes: usize,
}

impl Kernel {
    /// Loads code that was compiled for [`Target::Cpu`](crate::Target::Cpu). None of it runs yet, so
    /// any bytes are safe to load.
    pub fn load(compiled: &Compiled) -> Result<Self> {
        let image = Image::load(&compiled.code)?;
        let layout: ScratchLayout = bytemuck::try_pod_read_unaligned(image.symbol(SCRATCH_SYMBOL)?)
            .map_err(|error| Error::internal("load", error))?;
        let code = image.symbol(ENTRY_SYMBOL)?;
        let stack_bytes = RUNTIME_STACK_BYTES + FRAME_BYTES_PER_CODE_BYTE * code.len();
        // SAFETY: the vectoriser gives the function this signature, and the image outlives it.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(code.as_ptr()) };
        let printf_formats = compiled.reflection.printf_formats.clone();
        let flush = if flushes_denormals(&compiled.reflection) { FloatMode::FLUSH } else { 0 };
        Ok(Self {
            _image: image,
            entry,
            layout,
            tallies: tally::Plan::new(layout.counted, &compiled.reflection),
            printf_formats,
            float_mode: FloatMode::STANDARD | flush,
            stack_bytes,
        })
    }

    /// The size that a [`Scratch`] grows to when it serves this kernel.
    pub fn scratch_bytes(&self) -> usize {
        self.layout.bytes as usize
    }

    /// Runs the workgroups `groups` of a dispatch on this thread. They are numbered from 0 with
    /// x changing fastest. Other threads may run other ranges at the same time.
    ///
    /// The thread needs no particular stack: if too little of its own is left, the code runs on
    /// another. The thread's rounding, flushing and traps do not reach the code, and are restored.
    /// The code rounds to nearest, and flushes denormals unless the shader needs them. So do the Rust
    /// functions that stand in for missing instructions, such as `fma` on SSE4.2, which handle only
    /// their operands. `debugPrintfEXT` runs in Rust's own mode.
    ///
    /// # Errors
    /// If there is no memory for `scratch` or for a stack. Nothing has run then.
    ///
    /// # Safety
    /// - The code is trusted. The [`Compiled`] that was loaded is unchanged output of this build of
    ///   the compiler, for instructions that this machine has. Loading checks only its form.
    /// - `dispatch.resources` is laid out as that field says, each array has as many descriptors as
    ///   its resource declares, and `dispatch.push_constants` has the size of the shader's block.
    /// - The range of each descriptor is valid memory, and writable if the shader writes it. After
    ///   it and after the push constants, [`READ_SLACK`] bytes are readable unless the size is a
    ///   multiple of 4.
    /// - `groups` lies within `dispatch.group_count`.
    /// - The shader keeps within those ranges and arrays, unless [`Options`](crate::Options) had
    ///   that checked. Buffer addresses are never checked.
    /// - No Rust reference to memory that the shader writes is in use during the call.
    pub unsafe fn run(
        &self,
        dispatch: &Dispatch,
        groups: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        // SAFETY: the caller's promises.
        unsafe { self.run_all(dispatch, &mut std::iter::once(groups), scratch) }
    }

    /// [`run`](Self::run) for each of `chunks`, such as those that a thread claims one after another.
    /// That is faster for a shader that counts in a buffer, as the counts are added there only once.
    ///
    /// # Errors
    /// As for [`Self::run`].
    ///
    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn run_all(
        &self,
        dispatch: &Dispatch,
        chunks: &mut dyn Iterator<Item = Range<u64>>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let (memory, mut chunks) = (scratch.at_least(self.scratch_bytes())?, chunks.peekable());
        // SAFETY: the caller's promises, with working memory and a stack of the right sizes.
        stack::with_at_least(self.stack_bytes, || unsafe {
            let first = chunks.peek().map_or(0, |groups| groups.end.saturating_sub(groups.start));
            let tallies = self.tallies.open(dispatch, first, &mut scratch.tallies);
            chunks.for_each(|groups| self.run_rows(dispatch, groups, memory, &tallies));
            tallies.add_to_buffers(&mut scratch.tallies);
        })
    }

    /// # Safety
    /// As for [`Self::run`]. `memory` and the stack must also be large enough.
    unsafe fn run_rows(
        &self,
        dispatch: &Dispatch,
        groups: Range<u64>,
        memory: *mut u8,
        tallies: &Tallies,
    ) {
        let at = |offset: u64| memory.wrapping_add(offset as usize);
        let (workgroup, private, saved) =
            (at(self.layout.workgroup), at(self.layout.private), at(self.layout.saved));
        let [width, height, _] = dispatch.group_count.map(|count| u64::from(count.max(1)));
        let id = |axis: usize, index: u64| dispatch.base_group[axis].wrapping_add(index as u32);
        let _mode = FloatMode::enter(self.float_mode);
        let mut next = groups.start;
        while next < groups.end {
            let (x, row) = (next % width, next / width);
            let count = (width - x).min(groups.end - next);
            let (y, z) = (row % height, row / height);
            let rows =
                if count == width { ((groups.end - next) / width).min(height - y) } else { 1 };
            // SAFETY: the caller vouches for the dispatch, and the scratch has the layout's size.
            unsafe {
                (self.entry)(
                    dispatch,
                    &self.printf_formats,
                    workgroup,
                    private,
                    saved,
                    tallies.pointers.as_ptr(),
                    id(0, x),
                    id(0, x + count),
                    id(1, y),
                    id(1, y + rows),
                    id(2, z),
                )
            };
            next += count * rows;
        }
    }
}
