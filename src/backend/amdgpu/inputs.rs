//! What the hardware hands a wave, and in which registers.
//!
//! Which root dwords fit into SGPRs is known only once all reads have been seen. Until then each
//! read is a placeholder.

use super::{Abi, Gpu, Plan};
use crate::ir::{Block, Builder, Module, Opcode, Space, Type, Value};
use crate::model::Stage;
use std::collections::BTreeSet;

/// The most SGPRs that PAL fills with user data for a compute shader.
const COMPUTE_USER_SGPRS: usize = 16;
const GRAPHICS_USER_SGPRS: usize = 32;

/// The SGPRs before a vertex shader's user data.
const SYSTEM_SGPRS: u32 = 8;

/// A value that a wave starts with. It has 32 bits, but for some of a pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    /// The driver's own table, from which LLVM reads the scratch descriptor.
    GlobalTable,
    /// The low (0) or high (1) half of the address of the dispatch's size.
    NumWorkgroups(u32),
    /// The low half of the address of the vertex buffers' descriptors.
    VertexTable,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    ViewIndex,
    /// A dword of the root user data.
    Root(u32),
    /// The low half of the address of a copy of the root.
    SpillTable,
    Padding,
    WorkgroupId(u32),
    /// `v0` to `v2`. From gfx11 on, `v0` holds all three ids.
    LocalId(u32),
    /// The low or high half of the address of a kernel's parameter, which is all of its root.
    Parameter(u32),
    /// One of the SGPRs that a vertex shader gets from the hardware.
    System(u32),
    /// One of its VGPRs.
    Vertex(u32),
    /// Which quads belong to which primitive, and where its attributes lie.
    PrimitiveMask,
    /// Two bits for each quad: the corner of its triangle that provoked it.
    ProvokingVertices,
    Pixel(Pixel),
}

/// The VGPRs of a fragment shader, in the hardware's order. Those that are not read take no room.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pixel {
    SmoothSample,
    SmoothCenter,
    SmoothCentroid,
    PullModel,
    LinearSample,
    LinearCenter,
    LinearCentroid,
    LineStipple,
    X,
    Y,
    Z,
    W,
    FrontFace,
    Ancillary,
    Coverage,
    FixedPosition,
}

impl Pixel {
    pub const ALL: [Self; 16] = {
        use Pixel::*;
        [
            SmoothSample,
            SmoothCenter,
            SmoothCentroid,
            PullModel,
            LinearSample,
            LinearCenter,
            LinearCentroid,
            LineStipple,
            X,
            Y,
            Z,
            W,
            FrontFace,
            Ancillary,
            Coverage,
            FixedPosition,
        ]
    };
}

/// The reads of inputs, and a place for code that runs once, before all else.
pub struct Inputs<'c> {
    module: Module<'c>,
    abi: Abi,
    /// Keeps the end of the prologue valid while instructions after it are replaced.
    anchor: Value<'c>,
    program_counter: Option<Value<'c>>,
    reads: Vec<(Input, Value<'c>)>,
    /// The lowest root dword that is read through the spill table whatever the room in SGPRs.
    spilled_from: Option<u32>,
}

impl<'c> Inputs<'c> {
    pub fn new(entry: Block<'c>, abi: Abi) -> Self {
        let b = Builder::at_end(entry);
        b.move_to_start(entry);
        let anchor = b.freeze(b.i32().poison());
        Self {
            module: *b,
            abi,
            anchor,
            program_counter: None,
            reads: Vec::new(),
            spilled_from: None,
        }
    }

    /// A builder at the end of the code that runs first.
    pub fn prologue(&self) -> Builder<'c> {
        let b = Builder::new(self.module);
        b.move_before(self.anchor);
        b
    }

    /// Moves `b` there.
    pub fn enter_prologue(&self, b: &Builder<'c>) {
        b.move_before(self.anchor);
    }

    /// Gives that code and the variables a block of their own, with no terminator. The shader starts
    /// in the second block.
    pub fn part_prologue(&self) -> Option<[Block<'c>; 2]> {
        let shader = self.anchor.block()?;
        let (start, b) = (shader.split_before(self.anchor.next()?), self.prologue());
        for variable in Vec::from_iter(shader.instructions().filter(|it| it.is(Opcode::Alloca))) {
            b.insert(variable.detach());
        }
        Some([start, shader])
    }

    /// Reads an input where `b` stands.
    pub fn read(&mut self, b: &Builder<'c>, input: Input) -> Value<'c> {
        let placeholder = b.freeze(input.ty(self.module).poison());
        self.reads.push((input, placeholder));
        placeholder
    }

    pub fn is_read(&self, input: Input) -> bool {
        self.reads.iter().any(|&(read, _)| read == input)
    }

    /// The address of a root dword in the spill table. All that follow it are there too.
    pub fn root_address(&mut self, b: &Builder<'c>, dword: u32) -> Value<'c> {
        if self.abi == Abi::Hsa {
            let halves = [0, 1].map(|half| self.read(b, Input::Parameter(half)));
            return b.offset(constant_pointer(b, b.vector(&halves)), b.u64(u64::from(dword) * 4));
        }
        self.spilled_from = Some(self.spilled_from.map_or(dword, |lowest| lowest.min(dword)));
        let table = self.read(b, Input::SpillTable);
        b.offset(self.table_address(b, table), b.u64(u64::from(dword) * 4))
    }

    /// The buffer descriptor that lies `offset` bytes into a table.
    pub fn buffer_in(&mut self, b: &Builder<'c>, table: Input, offset: u64) -> Value<'c> {
        let table = self.read(b, table);
        let address = b.offset(self.table_address(b, table), b.u64(offset));
        b.load_invariant(b.i32().vector(4), address, 4)
    }

    /// A table lies in the same 4 GiB as the code.
    pub fn table_address(&mut self, b: &Builder<'c>, low: Value<'c>) -> Value<'c> {
        let (module, anchor) = (self.module, self.anchor);
        let counter = *self.program_counter.get_or_insert_with(|| {
            let prologue = Builder::new(module);
            prologue.move_to_start(anchor.block().unwrap_or(b.block()));
            let counter = prologue.call_intrinsic("amdgcn.s.getpc", &[], &[]);
            prologue.bitcast(counter, prologue.i32().vector(2))
        });
        constant_pointer(b, b.insert_element(counter, low, b.u32(0)))
    }

    /// Gives each input that is read a register, or else a place in the spill table.
    pub fn allocate(&self, plan: &Plan, workgroup_size: [u32; 3]) -> Signature {
        let used: BTreeSet<_> = self.reads.iter().map(|&(input, _)| input).collect();
        let root: Vec<_> = used.iter().filter_map(|input| input.root_dword()).collect();
        let mut user_data = vec![Input::GlobalTable];
        user_data.extend(used.range(Input::NumWorkgroups(0)..Input::Root(0)));
        let is_compute = plan.stage == Stage::Compute;
        let most = if is_compute { COMPUTE_USER_SGPRS } else { GRAPHICS_USER_SGPRS };
        let room = most - user_data.len();
        let spills = self.spilled_from.is_some() || root.len() > room;
        let (kept, spilled) = root.split_at(root.len().min(room - usize::from(spills)));
        user_data.extend(kept.iter().map(|&dword| Input::Root(dword)));
        user_data.extend(spills.then_some(Input::SpillTable));
        // A vertex shader's other SGPRs make up the number.
        if plan.wave_size == 32 && plan.gpu.has_user_sgpr_bug() && plan.stage != Stage::Vertex {
            user_data.resize(user_data.len().max(COMPUTE_USER_SGPRS), Input::Padding);
        }
        let root_end = root.last().map_or(1, |last| last.saturating_add(1));
        Signature {
            user_data,
            last_local_axis: workgroup_size.iter().rposition(|&size| size > 1).unwrap_or(0) as u32,
            spill_threshold: spilled.first().copied().into_iter().chain(self.spilled_from).min(),
            user_data_limit: if spills { plan.layout.root_size().max(root_end) } else { root_end },
            used,
        }
    }

    /// Replaces each read by its register, or by a load from the spill table.
    pub fn resolve(mut self, register: impl Fn(Input) -> Option<Value<'c>>) {
        let b = Builder::new(self.module);
        while let Some((input, placeholder)) = self.reads.pop() {
            b.move_before(placeholder);
            let value = match (register(input), input) {
                (Some(register), _) => register,
                (None, Input::WorkgroupId(axis)) => {
                    let axis = ["x", "y", "z"][axis as usize];
                    b.call_intrinsic(&format!("amdgcn.workgroup.id.{axis}"), &[], &[])
                }
                (None, Input::Root(dword)) => {
                    b.load_invariant(b.i32(), self.root_address(&b, dword), 4)
                }
                (None, _) => unreachable!("`allocate` gives {input:?} a register"),
            };
            placeholder.replace_with(value);
        }
        self.anchor.erase();
    }
}

impl Input {
    pub fn ty(self, module: Module<'_>) -> Type<'_> {
        match self {
            Self::Pixel(Pixel::PullModel) => module.f32().vector(3),
            Self::Pixel(pixel) if pixel < Pixel::LineStipple => module.f32().vector(2),
            Self::Pixel(pixel) if pixel < Pixel::FrontFace => module.f32(),
            _ => module.i32(),
        }
    }

    /// Whether it is in an SGPR.
    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::LocalId(_) | Self::Vertex(_) | Self::Pixel(_))
    }

    fn root_dword(self) -> Option<u32> {
        if let Self::Root(dword) = self { Some(dword) } else { None }
    }
}

/// The pointer to constant memory whose halves are the two lanes of `halves`.
pub fn constant_pointer<'c>(b: &Builder<'c>, halves: Value<'c>) -> Value<'c> {
    b.int_to_ptr(b.bitcast(halves, b.i64()), b.pointer(Space::CONSTANT))
}

/// The registers that a wave starts with. The entry point and the metadata must agree on them.
pub struct Signature {
    /// The contents of the user SGPRs.
    pub user_data: Vec<Input>,
    /// All that the shader reads.
    pub used: BTreeSet<Input>,
    /// The last axis whose local id is filled in.
    pub last_local_axis: u32,
    /// The lowest root dword that is read from the spill table.
    pub spill_threshold: Option<u32>,
    /// The root dwords that the driver has to provide.
    pub user_data_limit: u32,
}

impl Signature {
    /// The contents of all SGPRs, and then of the VGPRs.
    pub fn registers(&self, stage: Stage, gpu: Gpu) -> Vec<Input> {
        let (mut all, is_used) = (self.user_data.clone(), |it: &Input| self.used.contains(it));
        match stage {
            Stage::Compute => {
                // gfx12 has the workgroup ids in trap registers instead.
                let workgroup_ids = (0..3).map(Input::WorkgroupId).filter(is_used);
                all.extend(workgroup_ids.filter(|_| gpu.passes_workgroup_ids()));
                let last = if gpu.packs_local_ids() { 0 } else { self.last_local_axis };
                all.extend((0..=last).map(Input::LocalId));
            }
            Stage::Vertex => {
                all.splice(..0, (0..SYSTEM_SGPRS).map(Input::System));
                let has_instance = is_used(&Input::Vertex(gpu.instance_id_vgpr()));
                let last = if has_instance { gpu.instance_id_vgpr() } else { gpu.vertex_id_vgpr() };
                all.extend((0..=last).map(Input::Vertex));
            }
            Stage::Fragment => {
                all.push(Input::PrimitiveMask);
                all.extend(Some(Input::ProvokingVertices).filter(is_used));
                all.extend(Pixel::ALL.map(Input::Pixel));
            }
        }
        all
    }
}
