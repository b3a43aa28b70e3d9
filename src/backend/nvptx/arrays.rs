//! Moves private arrays into shared memory.
//!
//! In local memory, lanes with different indices each touch another cache line, and every store goes
//! on to the second-level cache. Here the same word of all threads forms a row, so each lane has a
//! bank of its own at any index.

use super::memory::MAX_WORKGROUP_BYTES;
use super::{Nvptx, costs, special_register};
use crate::Result;
use crate::backend::common::built_ins::below;
use crate::backend::common::coarsen::reads_global_memory;
use crate::backend::common::variables::{bytes_of, variables_in};
use crate::ir::{
    Builder, Cfg, Footprint, Function, Opcode, Space, Uniformity, Value, Varies, dependents,
};
use crate::model::{KernelShape, Unit};

const WORD: u64 = size_of::<u32>() as u64;

/// Moves all or none, as one pointer may lead into several. Needs the size of a block settled.
pub fn run<'c>(unit: &mut Unit<'_>, function: Function<'c>, nvptx: &mut Nvptx) -> Result<()> {
    let shape = nvptx.launch.kernels[nvptx.kernel_index(function)];
    let threads = u64::from(shape.thread_count() * shape.most_packed);
    let copies = u64::from(shape.workgroups * shape.most_packed);
    let declared = u64::from(unit.statistics.workgroup_bytes) * copies;
    // The assembler's padding is less than the variables that need it.
    let room = MAX_WORKGROUP_BYTES.saturating_sub(2 * declared) / threads;
    let share = costs::shared_bytes_a_thread(nvptx.settings.sm).saturating_sub(declared / threads);
    if let Some(column) = Column::plan(function, room.min(share)) {
        column.share(function, shape, threads);
        unit.follow_up = Some("function(early-cse,instcombine<no-verify-fixpoint>)");
    }
    Ok(())
}

/// The private memory of one thread.
///
/// Shaders run over the end of an array, which local memory forgives. So an index is clamped, but for
/// a plain counter: its accesses merge only if nothing hides it, and it gets a margin at both ends.
struct Column<'c> {
    /// Each with its start.
    arrays: Vec<(Value<'c>, u64)>,
    bytes: u64,
    /// All that takes a pointer into them.
    users: Vec<Value<'c>>,
    /// What follows from counters and arguments alone is uniform in it.
    counted: Uniformity<'c>,
}

impl<'c> Column<'c> {
    fn plan(function: Function<'c>, most_bytes: u64) -> Option<Self> {
        let variables = variables_in(function, Space::PRIVATE);
        let size = |&array: &Value<'c>| bytes_of(function, array).next_multiple_of(WORD);
        let held: u64 = variables.iter().map(size).sum();
        let mut users = (1..=most_bytes).contains(&held).then(|| function.instructions())?;
        users.retain(|it| it.operands().iter().any(|it| it.ty().space() == Some(Space::PRIVATE)));
        let loads = users.iter().copied().filter(|it| it.is(Opcode::Load));
        let walks_tree = held > costs::STACK_BYTES_BESIDE_TREE
            && dependents(loads).into_iter().any(reads_global_memory);
        (!walks_tree && users.iter().all(|&user| can_move(user))).then_some(())?;

        let is_data =
            |it: Value<'c>| Footprint::of(it).is_some() || it.varies() != Varies::WithOperands;
        let counted = Uniformity::new(&Cfg::new(function), |it| is_data(it).then_some(false));
        let is_counted = |&pointer: &Value<'c>| {
            let is_fixed =
                |(base, by): (Value<'c>, Value<'c>)| by.is_constant() && variables.contains(&base);
            counted.is_uniform(pointer)
                && !variables.contains(&pointer)
                && !pointer.as_byte_offset().is_some_and(is_fixed)
        };
        let counters = users.iter().filter(|it| it.address().as_ref().is_some_and(is_counted));
        let margin = counters.map(|it| u64::from(it.moved_type().bytes())).max().unwrap_or(0);
        let starts = variables
            .iter()
            .scan(margin, |end, array| Some(std::mem::replace(end, *end + size(array))));
        let (arrays, bytes) = (variables.iter().copied().zip(starts).collect(), held + 2 * margin);
        (bytes <= most_bytes).then_some(Self { arrays, bytes, users, counted })
    }

    fn share(self, function: Function<'c>, shape: KernelShape, threads: u64) {
        let b = &Builder::new(function.module());
        function.start().inspect(|&start| b.move_before(start));
        let [width, height, depth] = shape.threads;
        let axes = [("tid.z", depth * shape.most_packed), ("tid.y", height), ("tid.x", width)];
        let thread = axes.into_iter().fold(b.u32(0), |outer, (name, length)| {
            b.add(b.mul(outer, b.u32(length)), below(b, special_register(b, name), length))
        });
        let contents = b.i8().array_of(self.bytes * threads).undef();
        let rows = b.add_global("arrays", contents, Space::WORKGROUP, WORD as u32);
        let top = b.offset(rows, b.with_constant(Opcode::Mul, thread, WORD));
        let (markers, users): (Vec<_>, Vec<_>) =
            self.users.into_iter().partition(|it| it.is_lifetime_marker());
        markers.into_iter().for_each(Value::erase);
        for (access, pointer) in users.into_iter().filter_map(|it| Some((it, it.address()?))) {
            b.move_before(access);
            let down = |from, bytes| b.offset(from, b.with_constant(Opcode::Mul, bytes, threads));
            let first = if self.counted.is_uniform(pointer) {
                // Only if constants come last does the assembler see that two accesses lie apart.
                let (constants, others): (Vec<_>, Vec<_>) =
                    terms(b, &self.arrays, pointer).into_iter().partition(|it| it.is_constant());
                others.into_iter().chain(constants).fold(top, down)
            } else {
                let last = (self.bytes as u32).saturating_sub(access.moved_type().bytes());
                down(top, b.math("umin", &[b.ptr_to_int(pointer, b.i32()), b.u32(last)]))
            };
            access_words(b, access, |lane| b.offset(first, b.u32(lane * (WORD * threads) as u32)));
        }
        // A private pointer is now a place in the column.
        for (array, start) in self.arrays {
            array.replace_with(b.int_to_ptr(b.u32(start as u32), array.ty()));
        }
    }
}

/// Their sum is the place of `pointer` in the column.
fn terms<'c>(b: &Builder<'c>, arrays: &[(Value<'c>, u64)], pointer: Value<'c>) -> Vec<Value<'c>> {
    if let Some((base, offset)) = pointer.as_byte_offset() {
        return [terms(b, arrays, base), vec![b.resize(offset, b.i32(), true)]].concat();
    }
    let start = arrays.iter().find(|(array, _)| *array == pointer);
    vec![start.map_or_else(|| b.ptr_to_int(pointer, b.i32()), |&(_, start)| b.u32(start as u32))]
}

fn can_move(user: Value<'_>) -> bool {
    match user.opcode() {
        Some(Opcode::Gep | Opcode::Select | Opcode::Phi | Opcode::Freeze | Opcode::ICmp) => true,
        Some(Opcode::Load | Opcode::Store) => {
            let ty = user.moved_type().scalar();
            ty.bits() == 32 && !ty.is_pointer() && u64::from(user.alignment()) >= WORD
        }
        _ => user.is_lifetime_marker(),
    }
}

fn access_words<'c>(b: &Builder<'c>, access: Value<'c>, word: impl Fn(u32) -> Value<'c>) {
    let ty = access.moved_type();
    if access.is(Opcode::Store) {
        for (lane, value) in (0..).zip(b.lanes(access.operand(0))) {
            b.store(value, word(lane), WORD as u32);
        }
        access.erase();
    } else {
        let words = (0..ty.lanes()).map(|lane| b.load(ty.scalar(), word(lane), WORD as u32));
        access.replace_with(b.vector(&words.collect::<Vec<_>>()));
    }
}
