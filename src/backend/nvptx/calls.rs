//! Turns a function into a kernel, and its remaining `llpc.*` calls into NVVM's terms.

use super::{Nvptx, WARP_SIZE, constant, malformed, special_register};
use crate::Result;
use crate::backend::common::built_ins::below;
use crate::backend::common::offsets::Splitter;
use crate::backend::common::parameter::{Parameter, SLOT_BYTES};
use crate::ir::{
    Builder, Call, Cfg, FenceScope, FenceSemantics, Function, Module, Opcode, Ordering, Space,
    Value,
};
use crate::model::{KernelShape, Launch, Reflection, Unit};

/// `CallingConv::PTX_Kernel`.
const KERNEL_CONVENTION: u32 = 71;

/// What lowering one call needs.
pub struct Lowering<'a, 'c> {
    /// Stands before the call.
    pub b: &'a Builder<'c>,
    pub reflection: &'a Reflection,
    pub launch: &'a Launch,
    /// Points to the block that `launch` describes.
    pub parameter: Value<'c>,
    pub offsets: Splitter<'c>,
    pub is_robust: bool,
    /// As in [`Repeated`](crate::Repeated).
    pub whole_vectors: &'a [u32],
    pub settled: &'a [u32],
    /// Where the parameter has the first workgroup, unless that is zero.
    base_offset: Option<u32>,
    shape: KernelShape,
    /// The intrinsic for a barrier.
    barrier: &'static str,
}

/// Replaces `body` with a kernel.
pub fn make_kernel(unit: &mut Unit<'_>, body: Function<'_>, nvptx: &mut Nvptx) -> Result<()> {
    let launch = &nvptx.launch;
    let shape = launch.kernels[nvptx.kernel_index(body)];
    let kernel = declare_kernel(body.module(), shape, launch);
    kernel.take_blocks(body);
    kernel.take_subprogram(body);
    body.erase();
    super::memory::make_variables_generic(kernel);
    let calls = Call::all_in(kernel);
    let repeated = unit.options.bound.repeated.as_ref();
    // A long kernel gains little before its wait, and LLVM would sink the invariant loads that
    // start a round ahead.
    let is_short = || !nvptx.has_matrices && Cfg::new(kernel).loops.is_empty();
    let mut lowering = Lowering {
        b: &Builder::new(kernel.module()),
        reflection: &unit.reflection,
        launch,
        parameter: kernel.parameters()[0],
        offsets: Splitter::new(kernel.module()),
        is_robust: unit.options.robust_buffer_access,
        whole_vectors: repeated.map_or(&[], |it| &it.whole_vectors),
        settled: repeated.filter(|_| is_short()).map_or(&[], |it| &it.settled),
        base_offset: launch
            .placement_offset
            .filter(|_| unit.options.dispatch_base && launch.workgroups.is_none()),
        shape,
        // An aligned barrier takes a part of a warp for all of it, and so does not wait for the
        // lanes that are on their way to a return.
        barrier: match unit.returns_before_barrier {
            true => "nvvm.barrier.cta.sync.all",
            false => "nvvm.barrier.cta.sync.aligned.all",
        },
    };
    // Calls are erased last: fences look for barriers, and the splitter remembers values.
    let mut results = Vec::new();
    for (call, instruction) in calls {
        lowering.b.move_before(instruction);
        results.push((instruction, lowering.call(call, instruction)?));
    }
    for (instruction, result) in results {
        match result {
            Some(result) => instruction.replace_with(result),
            None => instruction.erase(),
        }
    }
    nvptx.streams_settled |=
        repeated.is_some_and(|it| it.is_streamed) && !lowering.settled.is_empty();
    kernel.instructions().into_iter().for_each(scope_atomic);
    Ok(())
}

fn declare_kernel<'c>(module: Module<'c>, shape: KernelShape, launch: &Launch) -> Function<'c> {
    let ty = module.void().function(&[module.pointer(Space::FLAT)], false);
    let kernel = module.add_function(&shape.name(), ty);
    let [x, y, z] = shape.threads;
    kernel.set_calling_convention(KERNEL_CONVENTION);
    kernel.set_parameter_type(0, "byval", module.i8().array_of(launch.parameter_bytes.into()));
    kernel.add_parameter_attribute(0, "align", SLOT_BYTES.into());
    let bound = if shape.most_packed > 1 { "nvvm.maxntid" } else { "nvvm.reqntid" };
    kernel.add_string_attribute(bound, &format!("{x},{y},{}", z * shape.most_packed));
    kernel.add_attribute("convergent", 0);
    kernel
}

impl<'c> Lowering<'_, 'c> {
    pub fn as_parameter(&self) -> Parameter<'_, 'c> {
        Parameter { b: self.b, launch: self.launch, pointer: self.parameter, tables: Space::GLOBAL }
    }

    fn call(&mut self, call: Call, instruction: Value<'c>) -> Result<Option<Value<'c>>> {
        let b = self.b;
        let first = || instruction.operand(0);
        let register = |name| special_register(b, name);
        let axis = || constant(instruction, 0).map(|axis| axis as usize);
        Ok(Some(match call {
            Call::LocalId => {
                let axis = axis()?;
                below(b, register(["tid.x", "tid.y", "tid.z"][axis]), self.shape.threads[axis])
            }
            Call::WorkgroupId => {
                let axis = axis()?;
                let block = register(["ctaid.x", "ctaid.y", "ctaid.z"][axis]);
                let field = |start| b.offset(self.parameter, b.u32(start + 4 * axis as u32));
                let base = self.base_offset.map(|start| b.load_invariant(b.i32(), field(start), 4));
                base.map_or(block, |base| b.add(block, base))
            }
            Call::NumWorkgroups => {
                let axis = axis()?;
                let blocks = register(["nctaid.x", "nctaid.y", "nctaid.z"][axis]);
                b.with_constant(Opcode::Mul, blocks, self.shape.merged()[axis].into())
            }
            Call::Lane => below(b, register("laneid"), WARP_SIZE),
            Call::Multiprocessor => register(["nwarpid", "nsmid", "warpid", "smid"][axis()? % 4]),
            Call::Clock => register(if first().is_zero() { "clock64" } else { "globaltimer" }),
            Call::PushLoad => self.push_load(instruction.ty(), first()),
            Call::Texture => {
                let start = self.launch.texture_offset.ok_or_else(|| malformed("texture"))?;
                b.load_invariant(
                    b.i64(),
                    b.offset(self.parameter, b.u32(start + constant(instruction, 0)?)),
                    8,
                )
            }
            Call::BufferRange => self.buffer_range(instruction)?,
            Call::DescriptorLoad => {
                self.descriptor_field(instruction, constant(instruction, 2)?, instruction.ty())?
            }
            Call::Barrier => b.call_intrinsic(self.barrier, &[], &[b.u32(0)]),
            Call::Fence => return fence(b, instruction),
            Call::Printf => {
                self.as_parameter().printf(
                    instruction,
                    self.launch.log_offset.ok_or_else(|| malformed("message"))?,
                );
                return Ok(None);
            }
            _ if call.accesses_buffer() => return self.buffer_access(call, instruction),
            _ => return Err(malformed(call.name())),
        }))
    }
}

/// LLVM takes an atomic without a scope as one with the host.
fn scope_atomic(instruction: Value<'_>) {
    if matches!(instruction.opcode(), Some(Opcode::AtomicRmw | Opcode::CmpXchg)) {
        let is_global = instruction.operand(0).ty().space() == Some(Space::GLOBAL);
        instruction.set_sync_scope(if is_global { "device" } else { "block" });
    }
}

fn fence<'c>(b: &Builder<'c>, call: Value<'c>) -> Result<Option<Value<'c>>> {
    let scope = FenceScope::from_code(constant(call, 0)?.into());
    let semantics = FenceSemantics::from_bits_truncate(constant(call, 1)?);
    if !semantics.intersects(FenceSemantics::ACQUIRE | FenceSemantics::RELEASE) {
        return Ok(None);
    }
    let fence = |scope| b.fence(Ordering::AcquireRelease).set_sync_scope(scope);
    if scope == Some(FenceScope::Device) && semantics.contains(FenceSemantics::GLOBAL_MEMORY) {
        return Ok(Some(fence("device")));
    }
    // A barrier already orders all memory within the workgroup.
    let is_fence = |i: &Value<'c>| i.is(Opcode::Fence) || Call::of(*i) == Some(Call::Fence);
    let meets_barrier = |step: fn(Value<'c>) -> Option<Value<'c>>| {
        let neighbour = std::iter::successors(Some(call), |&at| step(at)).find(|i| !is_fence(i));
        neighbour.and_then(Call::of) == Some(Call::Barrier)
    };
    Ok((!meets_barrier(Value::next) && !meets_barrier(Value::previous)).then(|| fence("block")))
}
