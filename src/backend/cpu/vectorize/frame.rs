//! The generated function around one workgroup: its arguments, its loop and its working memory.

use super::simd::Simd;
use crate::abi::ImageDescriptor;
use crate::backend::cpu::kernel::{ENTRY_SYMBOL, SCRATCH_SYMBOL, ScratchLayout};
use crate::backend::cpu::launch::Launch;
use crate::backend::cpu::prepare::arenas::Arenas;
use crate::backend::cpu::scratch::SAVED_PARAMETER;
use crate::backend::cpu::{Dispatch, costs};
use crate::ir::{Block, Builder, Function, IntPredicate, Space, Type, Value};
use crate::model::Resource;
use std::mem::offset_of;

pub struct Frame<'a, 'c> {
    simd: &'a Simd<'c>,
    /// Builds at the end of the entry block, which runs once for all workgroups.
    pub prologue: Builder<'c>,
    pub arenas: &'a Arenas,
    pub resources: &'a [Resource],
    pub robust: bool,
    dispatch: Value<'c>,
    pub printf_formats: Value<'c>,
    pub workgroup: Value<'c>,
    pub private: Value<'c>,
    pub saved: Value<'c>,
    pub constants: Value<'c>,
    tallies: Value<'c>,
    /// A bit for each resource that may have a tally.
    pub counted: u64,

    pub workgroup_id: [Value<'c>; 3],
    /// The row of the packed workgroups, if they run row by row.
    pub row: Value<'c>,
    /// How many invocations there are, or are in each row, where they may not fill the last vector.
    pub live_invocations: Option<Value<'c>>,
    /// The loops around a workgroup, innermost first.
    loops: Vec<Count<'c>>,
}

struct Count<'c> {
    counter: Value<'c>,
    step: u32,
    end: Value<'c>,
    header: Block<'c>,
}

impl<'a, 'c> Frame<'a, 'c> {
    /// Starts a function of type `kernel::Entry`, and leaves `simd` in its loop over workgroups.
    pub fn open(
        simd: &'a Simd<'c>,
        scalar: Function<'c>,
        launch: Launch,
        arenas: &'a Arenas,
        resources: &'a [Resource],
        robust: bool,
    ) -> Self {
        let b = simd;
        let types = [[b.pointer(Space::FLAT); 6].as_slice(), &[b.i32(); 5]].concat();
        let function = b.add_function(ENTRY_SYMBOL, b.void().function(&types, false));
        function.take_subprogram(scalar);
        function.add_attribute("nounwind", 0);
        // Addresses are offsets from the null pointer, which would otherwise alias nothing.
        function.add_attribute("null_pointer_is_valid", 0);
        function.add_string_attribute("no-jump-tables", "true");
        (2..5).for_each(|block| function.add_parameter_attribute(block, "noalias", 0));
        let arguments = function.parameters();
        let (x_start, x_end) = (arguments[6], arguments[7]);

        let entry = function.append_block();
        b.move_to_end(entry);
        let mut loops = Vec::new();
        let mut count = |start, step, end| {
            let (before, header) = (b.block(), function.append_block());
            b.jump(header);
            b.move_to_end(header);
            let counter = b.phi(b.i32(), &[(start, before)]);
            loops.insert(0, Count { counter, step, end, header });
            counter
        };
        let y = count(arguments[8], 1, arguments[9]);
        let x = count(x_start, launch.packed_groups, x_end);
        let row = match launch.rows() {
            1 => b.u32(0),
            rows => count(b.u32(0), 1, b.u32(rows)),
        };
        let prologue = Builder::at_end(entry);
        prologue.move_to_start(entry);
        let live_invocations = if launch.packed_groups > 1 {
            let groups = b.math("umin", &[b.sub(x_end, x), b.u32(launch.packed_groups)]);
            let each =
                if launch.row.is_some() { launch.size[0] } else { launch.size.iter().product() };
            Some(b.mul(groups, b.u32(each)))
        } else {
            (!launch.invocations().is_multiple_of(b.width)).then(|| b.u32(launch.invocations()))
        };
        // The padding lets a narrow element be read as part of a word, and a table as registers.
        let padding = match arenas.constants.len() {
            0 => 8,
            _ => 4 * costs::LARGE_TABLE_REGISTERS * b.isa.lanes(),
        };
        let constants = [arenas.constants.clone(), vec![0; padding as usize]].concat();
        Self {
            simd,
            prologue,
            arenas,
            resources,
            robust,
            dispatch: arguments[0],
            printf_formats: arguments[1],
            workgroup: arguments[2],
            private: arguments[3],
            saved: arguments[SAVED_PARAMETER],
            tallies: arguments[5],
            counted: 0,
            constants: b.add_constant("data", b.bytes(&constants), Space::FLAT, 8),

            workgroup_id: [x, y, arguments[10]],
            row,
            live_invocations,
            loops,
        }
    }

    /// Eight bytes of zeros, for a load that robust access turns away.
    pub fn zeros(&self) -> Value<'c> {
        self.simd.offset(self.constants, self.simd.u64(self.arenas.constants.len() as u64))
    }

    fn load_once(&self, ty: Type<'c>, base: Value<'c>, offset: usize) -> Value<'c> {
        let b = &self.prologue;
        b.load_invariant(ty, b.offset(base, b.u64(offset as u64)), ty.bytes().clamp(1, 4))
    }

    fn pointer_once(&self, base: Value<'c>, offset: usize) -> Value<'c> {
        self.load_once(self.simd.pointer(Space::FLAT), base, offset)
    }

    pub fn group_count(&self, axis: usize) -> Value<'c> {
        self.load_once(self.simd.i32(), self.dispatch, offset_of!(Dispatch, group_count) + 4 * axis)
    }

    pub fn push_constants(&self) -> Value<'c> {
        self.pointer_once(self.dispatch, offset_of!(Dispatch, push_constants))
    }

    /// The address of the thread's [tally](crate::backend::cpu::tally) of a resource, which may be zero.
    pub fn tally(&self, resource: u32) -> Option<Value<'c>> {
        let bit = 1u64.checked_shl(resource).filter(|bit| self.counted & bit != 0)?;
        let rank = (self.counted & (bit - 1)).count_ones() as usize;
        Some(self.load_once(self.simd.i64(), self.tallies, rank * size_of::<usize>()))
    }

    /// The first descriptor of a resource.
    pub fn descriptors(&self, resource: u32) -> Value<'c> {
        let table = self.pointer_once(self.dispatch, offset_of!(Dispatch, resources));
        let first = self.pointer_once(table, resource as usize * size_of::<*const u8>());
        let Resource { kind, count, .. } = self.resources[resource as usize];
        if !kind.is_buffer() && count.is_some_and(|count| count > 0) {
            // Its fields can then be read ahead of all loops, even where a branch guards their use.
            let bytes = self.simd.u64(size_of::<ImageDescriptor>() as u64).as_metadata();
            first.set_metadata("dereferenceable", self.simd.metadata_node(&[bytes]));
        }
        first
    }

    /// How many descriptors a resource has. The counts follow the table's pointers.
    pub fn descriptor_count(&self, resource: usize) -> Value<'c> {
        let table = self.pointer_once(self.dispatch, offset_of!(Dispatch, resources));
        self.load_once(
            self.simd.i32(),
            table,
            (self.resources.len() + resource) * size_of::<usize>(),
        )
    }

    /// Ends the loops and the function, and states how much working memory it needs.
    /// So many invocations have private memory at once.
    pub fn close(self, saved_bytes: u64, live_invocations: u32) {
        let b = self.simd;
        for &Count { counter, step, end, header } in &self.loops {
            let (step, exit) = (b.u32(step), b.block().append_after());
            counter.add_incoming(b.add(counter, step), b.block());
            b.branch(b.icmp(IntPredicate::UGT, b.sub(end, counter), step), header, exit);
            b.move_to_end(exit);
        }
        b.ret(None);

        let Arenas { workgroup, private, .. } = self.arenas;
        let width = u64::from(b.width);
        let owners = u64::from(live_invocations).next_multiple_of(width);
        let private_margin = private.margin() * width;
        let private_start = 2 * workgroup.margin() + private_margin;
        let saved = (private_start + owners * u64::from(private.bytes) + private_margin)
            .next_multiple_of(64);
        let layout = ScratchLayout {
            workgroup: workgroup.margin(),
            private: private_start,
            saved,
            bytes: saved + saved_bytes + 64,
            counted: self.counted,
        };
        b.add_constant(SCRATCH_SYMBOL, b.bytes(bytemuck::bytes_of(&layout)), Space::FLAT, 8)
            .export();
    }
}
