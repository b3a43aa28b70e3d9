//! The workgroup memory through which tiled matrices pass from some invocations to others.

use crate::ir::{
    Builder, Call, Opcode, Space, Spread, TILE, TILE_LANES, Tiled, Type, Value, common_divisor,
};

use crate::{Result, limits};

/// The metadata of a barrier between the writing and the reading of a stage.
pub const STAGE_BARRIER: &str = "llpc.stage";

/// The widest access, and the bytes of all banks side by side.
const CHUNK_BYTES: u32 = 16;
const BANKS_BYTES: u32 = 128;

/// The order of chunks repeats after so many bytes.
pub const STAGE_ALIGNMENT: u32 = TILE * BANKS_BYTES;

/// A matrix in workgroup memory.
///
/// Its lines are cut into panels of up to 128 bytes. Each line of a panel has its chunks in another
/// order, so that neither a line nor a tile meets a bank twice. NVIDIA's tensor cores read this form.
#[derive(Clone, Copy)]
pub struct Stage<'c> {
    start: Value<'c>,
    /// The one that wrote it, whose lines are those of the memory.
    pub spread: Spread,
    pub component: Type<'c>,
}

impl<'c> Stage<'c> {
    pub fn bytes_for(matrix: Tiled<'_>) -> u32 {
        let Spread { lines, length, .. } = matrix.spread;
        (lines * length * matrix.value.ty().scalar().bytes()).next_multiple_of(STAGE_ALIGNMENT)
    }

    /// The bytes of a panel's line.
    pub fn width(&self) -> u32 {
        common_divisor(BANKS_BYTES, self.spread.length * self.component.bytes())
    }

    pub fn panel_bytes(&self) -> u32 {
        self.spread.lines * self.width()
    }

    /// Of the component at the sum of two rows and columns.
    pub fn address(&self, b: &Builder<'c>, origin: [Value<'c>; 2], offset: [u32; 2]) -> Value<'c> {
        let ([line, along], [down, further]) = (self.spread.turn(origin), self.spread.turn(offset));
        let (width, bytes) = (self.width(), self.component.bytes());
        let with = |opcode, value, constant: u32| b.with_constant(opcode, value, constant.into());
        // Whole periods come last, where they cost no instruction.
        let periods = down / TILE * TILE * width + further * bytes / width * self.panel_bytes();
        let along = with(Opcode::Add, with(Opcode::Mul, along, bytes), further * bytes % width);
        let line = with(Opcode::Mul, with(Opcode::Add, line, down % TILE), width);
        let key = with(Opcode::UDiv, line, BANKS_BYTES / CHUNK_BYTES);
        let key = with(Opcode::And, key, (width - 1) & CHUNK_BYTES.wrapping_neg());
        let in_panel = b.add(line, b.xor(with(Opcode::URem, along, width), key));
        let panel = with(Opcode::Mul, with(Opcode::UDiv, along, width), self.panel_bytes());
        b.offset(b.offset(self.start, b.add(panel, in_panel)), b.u32(periods))
    }

    /// Gives `access` the first index, the length and the address of each run that `spread` has here.
    fn each_run(
        &self,
        b: &Builder<'c>,
        spread: Spread,
        mut access: impl FnMut(u32, u32, Value<'c>),
    ) {
        let longest = CHUNK_BYTES / self.component.bytes();
        let run = common_divisor(spread.run(self.spread.is_transposed), longest);
        let origin = spread.turn(spread.origin(b));
        for (first, offset) in (0..).zip(spread.offsets()).step_by(run as usize) {
            access(first, run, self.address(b, origin, spread.turn(offset)));
        }
    }

    fn write(&self, b: &Builder<'c>, value: Value<'c>) {
        let lanes = b.lanes(value);
        self.each_run(b, self.spread, |first, run, address| {
            let ty = self.component.run_of(run);
            let part = b.vector(&lanes[first as usize..][..run as usize]);
            b.store(b.bitcast(part, ty), address, ty.bytes());
        });
    }

    /// The components that `spread` gives this invocation.
    pub fn read(&self, b: &Builder<'c>, spread: Spread) -> Value<'c> {
        let mut lanes = Vec::new();
        self.each_run(b, spread, |_, run, address| {
            let ty = self.component.run_of(run);
            let part = b.load(ty, address, ty.bytes());
            lanes.extend(b.lanes(b.bitcast(part, self.component.times(run))));
        });
        b.vector(&lanes)
    }
}

/// The memory for all stages of one scope.
///
/// A workgroup takes two halves in turn, if there is room. One barrier is then enough for each use,
/// as no invocation writes to a half before all have passed the barrier that follows their reads.
pub struct Area<'c> {
    memory: Value<'c>,
    /// Of the largest use.
    bytes: u32,
    /// The variable with the offset of the next half.
    turn: Option<Value<'c>>,
    is_for_subgroups: bool,
}

impl<'c> Area<'c> {
    /// The areas of the subgroups and of the workgroup, for uses of up to so many `bytes`. `b` stands
    /// at the start of the function, and `room` is the most that two halves may take.
    pub fn both(
        b: &Builder<'c>,
        bytes: [u32; 2],
        (invocations, room): (u32, u32),
        allocate: impl FnOnce(&Builder<'c>, u32) -> Value<'c>,
    ) -> Result<[Self; 2]> {
        let turn = (2 * bytes[1] <= room).then(|| b.alloca(b.i32(), 4));
        turn.into_iter().for_each(|turn| _ = b.store(b.u32(0), turn, 4));
        let of_subgroups = bytes[0] * invocations.div_ceil(TILE_LANES);
        let total = of_subgroups + (bytes[1] << u32::from(turn.is_some()));
        limits::WORKGROUP_BYTES.check(total)?;
        let memory =
            if total == 0 { b.pointer(Space::WORKGROUP).poison() } else { allocate(b, total) };
        let rest = b.offset(memory, b.u32(of_subgroups));
        Ok([
            Self { memory, bytes: bytes[0], turn: None, is_for_subgroups: true },
            Self { memory: rest, bytes: bytes[1], turn, is_for_subgroups: false },
        ])
    }

    /// Writes `matrices`. They may be read after [`meet`](Self::meet), and until the next writing.
    pub fn write(&self, b: &Builder<'c>, matrices: &[Tiled<'c>]) -> Vec<Stage<'c>> {
        let offset = match self.turn {
            Some(turn) => {
                let offset = b.load(b.i32(), turn, 4);
                b.store(b.xor(offset, b.u32(self.bytes)), turn, 4);
                offset
            }
            None if self.is_for_subgroups => {
                b.mul(b.llpc(Call::SubgroupId, b.i32(), &[]), b.u32(self.bytes))
            }
            None => b.u32(0),
        };
        if self.turn.is_none() {
            self.barrier(b);
        }
        let mut start = b.offset(self.memory, offset);
        let write = |&matrix: &Tiled<'c>| {
            let stage =
                Stage { start, spread: matrix.spread, component: matrix.value.ty().scalar() };
            stage.write(b, matrix.value);
            start = b.offset(start, b.u32(Stage::bytes_for(matrix)));
            stage
        };
        matrices.iter().map(write).collect()
    }

    pub fn meet(&self, b: &Builder<'c>) {
        self.barrier(b).set_metadata(STAGE_BARRIER, b.metadata_node(&[]));
    }

    fn barrier(&self, b: &Builder<'c>) -> Value<'c> {
        let call = if self.is_for_subgroups { Call::SubgroupBarrier } else { Call::Barrier };
        b.llpc(call, b.void(), &[])
    }
}

/// The memory of all stages, as an ordinary variable.
pub fn declare_stages<'c>(b: &Builder<'c>, bytes: u32) -> Value<'c> {
    b.add_global("stage", b.i8().array_of(bytes.into()).poison(), Space::WORKGROUP, STAGE_ALIGNMENT)
}
