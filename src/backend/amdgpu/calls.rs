//! Replaces every `llpc.*` call. Each family of calls has its own file of methods on [`Lowering`].

use super::descriptor::Descriptors;
use super::graphics::Registers;
use super::inputs::Inputs;
use super::shield::{held, held_by_lanes};
use super::subgroup::Source;
use super::{BarrierScope, Plan};
use crate::ir::{
    Builder, Call, Cfg, FenceScope, FenceSemantics, FloatPredicate, Function, ImageCall, Opcode,
    Ordering, Space, Uniformity, Value,
};
use crate::model::{Reflection, Stage, Unit};
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::LazyCell;

/// What lowering one call needs.
pub struct Lowering<'a, 'c> {
    /// Stands before the call.
    pub b: &'a Builder<'c>,
    pub plan: &'a Plan,
    pub reflection: &'a Reflection,
    pub inputs: Inputs<'c>,
    pub descriptors: Descriptors<'c>,
    /// The loads that are not coherent, and whose address is the same for the whole wave.
    pub uniform_loads: FxHashSet<Value<'c>>,
    /// The shuffles that read few lanes.
    pub sources: FxHashMap<Value<'c>, Source>,
    /// Whether the shader converts any float to a half.
    pub makes_halves: bool,
    /// The reductions and scans that have been lowered.
    pub scans: usize,
}

/// Leaves no `llpc.*` call behind, and returns the inputs that their replacements read, with what
/// they ask of the fixed hardware.
pub fn lower<'c>(
    unit: &mut Unit<'_>,
    function: Function<'c>,
    plan: &Plan,
) -> Result<(Inputs<'c>, Registers)> {
    let mut calls = Call::all_in(function);
    calls.retain(|(call, _)| plan.stage == Stage::Compute || !call.is_of_graphics());
    if plan.launch.is_none() && calls.iter().any(|&(call, _)| call == Call::Printf) {
        unit.remarks.push("debugPrintfEXT prints nothing on AMD GPUs".to_owned());
    }
    let (uniform_loads, sources) = find_uniform(function, &calls);
    let mut lowering = Lowering {
        b: &Builder::new(function.module()),
        plan,
        reflection: &unit.reflection,
        uniform_loads,
        sources,
        makes_halves: (function.instructions().into_iter())
            .any(|value| value.is(Opcode::FPTrunc) && value.ty().scalar().bits() == 16),
        inputs: Inputs::new(
            function.entry().ok_or_else(|| malformed("empty function"))?,
            plan.settings.abi,
        ),
        descriptors: Descriptors::default(),
        scans: 0,
    };
    for (call, instruction) in calls {
        lowering.b.move_before(instruction);
        if lowering.replace_kernel_call(call, instruction)? {
            continue;
        }
        match lowering.call(call, instruction)? {
            Some(result) if !instruction.ty().is_void() => {
                let joins_lanes = call.is_subgroup_operation();
                instruction.replace_with(if joins_lanes {
                    lowering.of_whole_subgroup(result)
                } else {
                    result
                });
            }
            _ => instruction.erase(),
        }
    }
    let registers = lowering.lower_stage(function)?;
    scope_atomics(function);
    let declarations = function.module().functions().into_iter();
    declarations.filter(|&f| Call::declared_by(f).is_some()).for_each(Function::erase);
    Ok((lowering.inputs, registers))
}

impl<'c> Lowering<'_, 'c> {
    fn call(&mut self, call: Call, instruction: Value<'c>) -> Result<Option<Value<'c>>> {
        let b = self.b;
        let first = || instruction.operand(0);
        Ok(Some(match call {
            Call::LocalId => self.local_id(constant(instruction, 0)?),
            Call::LocalIndex => self.local_index(),
            Call::WorkgroupId => self.workgroup_id(constant(instruction, 0)?),
            Call::NumWorkgroups => self.num_workgroups(constant(instruction, 0)?),
            Call::SubgroupId => self.subgroup_id(),
            Call::Lane => self.lane(),
            Call::Clock => self.clock(!first().is_zero()),
            Call::Exp2 | Call::Log2 | Call::Sin | Call::Cos => b.math(call.name(), &[first()]),
            Call::Rsqrt => self.rsqrt(first()),
            Call::PushLoad => self.push_load(instruction.ty(), first())?,
            Call::BufferRange => self.buffer_range(instruction)?,
            Call::BufferLoad | Call::BufferLoadInvariant | Call::BufferLoadCoherent => {
                self.buffer_load(call, instruction)?
            }
            Call::BufferStore | Call::BufferStoreCoherent => {
                return self.buffer_store(call, instruction).map(|()| None);
            }
            Call::BufferAtomic | Call::BufferCompareExchange => {
                self.buffer_atomic(call, instruction)?
            }
            Call::Input
            | Call::InputOfVertex
            | Call::Interpolate
            | Call::InterpolateAtSample
            | Call::InterpolateAtOffset
            | Call::BuiltIn
            | Call::Output
            | Call::BuiltInOutput
            | Call::Derivative
            | Call::QuadSwap
            | Call::QuadBroadcast
            | Call::Discard
            | Call::IsHelper => return Err(malformed(call.name())),
            Call::ImageQuery | Call::ImageRead | Call::ImageImplicit | Call::ImageAccess => {
                let image = ImageCall::of(instruction).ok_or_else(|| malformed("image call"))?;
                self.image(&image, instruction)?
            }
            Call::Barrier => b.call_intrinsic("amdgcn.s.barrier", &[], &[]),
            Call::SubgroupBarrier => b.call_intrinsic("amdgcn.wave.barrier", &[], &[]),
            Call::Fence => {
                return fence(b, instruction, self.plan.settings.least_barrier_scope)
                    .map(|()| None);
            }
            // Else LLVM reads the execution mask late, perhaps in a scan that has every lane on.
            Call::Ballot => b.zext(held(b, self.ballot(first())), b.i64()),
            Call::Broadcast => self.broadcast(first(), instruction.operand(1)),
            Call::BroadcastFirst => self.broadcast_first(first()),
            Call::Shuffle => self.shuffle(instruction, instruction.operand(1)),
            Call::ShuffleXor => self.shuffle_xor(instruction),
            Call::Reduce | Call::ScanInclusive | Call::ScanExclusive => {
                self.combine_lanes(call, instruction)?
            }
            Call::Opaque if instruction.is_used() => opaque(b, first()),
            // LLVM would fold an empty latch away, and then nest a loop for each back edge.
            Call::Opaque => {
                b.inline_assembly("", "", b.void(), &[]);
                return Ok(None);
            }
            Call::Printf => return Ok(None),
            Call::SubgroupSize
            | Call::Multiprocessor
            | Call::Texture
            | Call::MatrixAccess
            | Call::MatrixProduct
            | Call::MatrixConvert
            | Call::MatrixRoutine
            | Call::TilesDeal
            | Call::TilesProduct
            | Call::MatrixLength
            | Call::DescriptorLoad
            | Call::DescriptorCount
            | Call::BufferOffset => {
                return Err(malformed(call.name()));
            }
        }))
    }

    /// The hardware's instruction flushes denormals whatever the mode.
    fn rsqrt(&self, value: Value<'c>) -> Value<'c> {
        let (b, ty) = (self.b, value.ty());
        if !self.plan.keeps_f32_denormals {
            return b.math("amdgcn.rsq", &[value]);
        }
        let smallest_normal = ty.float(f32::MIN_POSITIVE.into());
        let is_tiny = b.fcmp(FloatPredicate::OLT, value, smallest_normal);
        let scale = |power: i32| b.select(is_tiny, ty.float(2f64.powi(power)), ty.float(1.0));
        b.fmul(b.math("amdgcn.rsq", &[b.fmul(value, scale(24))]), scale(12))
    }
}

/// An argument that the lowered IR promises to be a constant.
pub fn constant(call: Value<'_>, index: u32) -> Result<u32> {
    call.operand(index).as_u64().map(|value| value as u32).ok_or_else(|| malformed("argument"))
}

pub fn malformed(what: &str) -> Error {
    Error::internal("lower-calls", format!("unexpected {what} in the lowered IR"))
}

fn find_uniform<'c>(
    function: Function<'c>,
    calls: &[(Call, Value<'c>)],
) -> (FxHashSet<Value<'c>>, FxHashMap<Value<'c>, Source>) {
    let cfg = LazyCell::new(|| Cfg::new(function));
    let uniformity = LazyCell::new(|| Uniformity::of_subgroup(&cfg));
    let is_uniform = |call: Value<'c>, i| uniformity.is_uniform_at(&cfg, call.operand(i), call);
    let (mut loads, mut sources) = (FxHashSet::default(), FxHashMap::default());
    for &(kind, call) in calls {
        match kind {
            Call::BufferLoad | Call::BufferLoadInvariant
                if is_uniform(call, 1) && is_uniform(call, 2) =>
            {
                loads.insert(call);
            }
            Call::Shuffle => sources
                .extend(Source::of(call.operand(1), is_uniform(call, 1)).map(|it| (call, it))),
            _ => {}
        }
    }
    (loads, sources)
}

/// LLVM takes an atomic without a scope as one with the host, which needs a compare-exchange loop.
fn scope_atomics(function: Function<'_>) {
    let present = function.module().metadata_node(&[]);
    let is_atomic = |i: &Value<'_>| matches!(i.opcode(), Some(Opcode::AtomicRmw | Opcode::CmpXchg));
    for atomic in function.instructions().into_iter().filter(is_atomic) {
        if atomic.ty().is_float() {
            // At an address that it knows to be uniform, LLVM would combine the lanes' operands
            // first, and round as no order of the atomics does.
            let (b, pointer) = (Builder::new(function.module()), atomic.operand(0));
            b.move_before(atomic);
            atomic.set_address(held_by_lanes(&b, pointer));
        }
        if atomic.operand(0).ty().space() != Some(Space::GLOBAL) {
            atomic.set_sync_scope("workgroup");
            continue;
        }
        atomic.set_sync_scope("agent");
        atomic.set_metadata("amdgpu.no.fine.grained.memory", present);
        atomic.set_metadata("amdgpu.ignore.denormal.mode", present);
    }
}

fn fence<'c>(b: &Builder<'c>, call: Value<'c>, least: BarrierScope) -> Result<()> {
    let scope =
        FenceScope::from_code(constant(call, 0)?.into()).ok_or_else(|| malformed("scope"))?;
    let scope = scope.max(match least {
        BarrierScope::Subgroup => FenceScope::Subgroup,
        BarrierScope::Workgroup => FenceScope::Workgroup,
        BarrierScope::Device => FenceScope::Device,
    });
    let semantics = FenceSemantics::from_bits_truncate(constant(call, 1)?);
    let has = |flag| semantics.contains(flag);
    let ordering = match (has(FenceSemantics::ACQUIRE), has(FenceSemantics::RELEASE)) {
        (true, true) => Ordering::AcquireRelease,
        (true, false) => Ordering::Acquire,
        (false, true) => Ordering::Release,
        (false, false) => return Ok(()),
    };
    let is_global = has(FenceSemantics::GLOBAL_MEMORY);
    let fence = b.fence(ordering).set_sync_scope(match scope {
        FenceScope::Subgroup => "wavefront",
        FenceScope::Device if is_global => "agent",
        _ => "workgroup",
    });
    if !is_global {
        // Buffer loads then stay in flight across the barrier.
        let tag = [b.metadata_string(b"amdgpu-synchronize-as"), b.metadata_string(b"local")];
        fence.set_metadata("mmra", b.metadata_node(&tag));
    } else if has(FenceSemantics::ACQUIRE) {
        // No fence invalidates the scalar cache, yet LLVM makes a uniform load through an address
        // scalar unless a store may come first. It takes assembly text for one.
        b.inline_assembly("", "~{memory}", b.void(), &[]);
    }
    Ok(())
}

/// LLVM settles which lanes run together while it generates code, so the condition has to stay
/// hidden until then. Empty assembly text does that for the price of a move and a comparison.
fn opaque<'c>(b: &Builder<'c>, condition: Value<'c>) -> Value<'c> {
    let dword = b.zext(condition, b.i32());
    b.is_nonzero(match condition.is_constant() {
        true => held(b, dword),
        false => held_by_lanes(b, dword),
    })
}
