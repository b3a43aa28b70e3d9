//! The calls that concern invocations: their ids, barriers and subgroup operations.

use super::emitter::{Emitter, immediate, unexpected};
use super::scalar::{Kind, Scalar, U32, U64, operands};
use super::writer::{Writer, ids};
use crate::Result;
use crate::ir::{Call, FenceScope, FenceSemantics, ReduceOp, Value};
use crate::model::Stage;
use spirv::{
    BuiltIn, Capability, Decoration, GroupOperation, MemorySemantics, Op, Scope, StorageClass, Word,
};

impl Writer {
    pub fn scope(&self, scope: Scope) -> Scalar {
        self.u32(scope as u32)
    }

    /// The scope operand of a subgroup operation of this class.
    pub fn subgroup(&self, class: Capability) -> Scalar {
        self.require(class);
        self.require_reconvergence();
        self.scope(Scope::Subgroup)
    }
}

impl<'c> Emitter<'_, 'c> {
    pub fn invocation_call(
        &mut self,
        call: Call,
        instruction: Value<'c>,
    ) -> Result<Option<Scalar>> {
        let w = self.w;
        let axis = || immediate(instruction, 0).map(|axis| Some(axis as u32));
        Ok(Some(match call {
            Call::LocalId => self.built_in(BuiltIn::LocalInvocationId, axis()?),
            Call::WorkgroupId => self.built_in(BuiltIn::WorkgroupId, axis()?),
            Call::NumWorkgroups => self.built_in(BuiltIn::NumWorkgroups, axis()?),
            Call::LocalIndex => self.built_in(BuiltIn::LocalInvocationIndex, None),
            Call::SubgroupId => self.subgroup_built_in(BuiltIn::SubgroupId),
            Call::Lane => self.subgroup_built_in(BuiltIn::SubgroupLocalInvocationId),
            Call::SubgroupSize => self.subgroup_built_in(BuiltIn::SubgroupSize),
            Call::Clock => {
                w.require(Capability::ShaderClockKHR);
                let scope =
                    if immediate(instruction, 0)? == 0 { Scope::Subgroup } else { Scope::Device };
                w.op(Op::ReadClockKHR, U64, &[w.scope(scope)])
            }
            Call::Barrier | Call::SubgroupBarrier | Call::Fence => {
                return synchronize(w, call, instruction).map(|()| None);
            }
            _ => self.subgroup_operation(call, instruction)?,
        }))
    }

    fn subgroup_built_in(&mut self, name: BuiltIn) -> Scalar {
        self.w.require(Capability::GroupNonUniform);
        self.built_in(name, None)
    }

    pub fn built_in_variable(
        &self,
        class: StorageClass,
        name: BuiltIn,
        ty: Word,
        is_integer: bool,
    ) -> Word {
        let (w, variable) = (self.w, self.w.variable(class, ty, None));
        w.decorate(variable, Decoration::BuiltIn, Some(name.into()));
        if is_integer
            && (self.memories.reflection.stage(), class) == (Stage::Fragment, StorageClass::Input)
        {
            w.decorate(variable, Decoration::Flat, None);
        }
        variable
    }

    fn built_in(&mut self, name: BuiltIn, axis: Option<u32>) -> Scalar {
        let w = self.w;
        let ty = w.vector_type(w.ty(U32), if axis.is_some() { 3 } else { 1 });
        let known = self.built_ins.get(&name).copied();
        let variable =
            known.unwrap_or_else(|| self.built_in_variable(StorageClass::Input, name, ty, true));
        self.built_ins.insert(name, variable);
        let id = w.compute(Op::Load, ty, ids(&[variable]));
        axis.map_or(Scalar { id, kind: U32 }, |axis| w.extract(U32, id, axis))
    }

    fn subgroup_operation(&mut self, call: Call, instruction: Value<'c>) -> Result<Scalar> {
        let (w, value) = (self.w, self.argument(instruction, 0)?);
        let combine = |operation, cluster| {
            let op = ReduceOp::from_code(immediate(instruction, 1)?)
                .ok_or_else(|| unexpected(instruction))?;
            Ok(reduce(w, op, operation, cluster, value))
        };
        match call {
            Call::Ballot => {
                let arguments = operands(&[w.subgroup(Capability::GroupNonUniformBallot), value]);
                let mask =
                    w.compute(Op::GroupNonUniformBallot, w.vector_type(w.ty(U32), 4), arguments);
                Ok(w.repack(&[w.extract(U32, mask, 0), w.extract(U32, mask, 1)], U64, 1)[0])
            }
            Call::BroadcastFirst => {
                let scope = w.subgroup(Capability::GroupNonUniformBallot);
                Ok(w.op(Op::GroupNonUniformBroadcastFirst, value.kind, &[scope, value]))
            }
            Call::Broadcast | Call::Shuffle | Call::ShuffleXor => {
                let op = if call == Call::ShuffleXor {
                    Op::GroupNonUniformShuffleXor
                } else {
                    Op::GroupNonUniformShuffle
                };
                let scope = w.subgroup(Capability::GroupNonUniformShuffle);
                Ok(w.op(op, value.kind, &[scope, value, self.argument(instruction, 1)?]))
            }
            Call::Reduce => match immediate(instruction, 2)? {
                0 => combine(GroupOperation::Reduce, None),
                cluster => combine(GroupOperation::ClusteredReduce, Some(w.u32(cluster as u32))),
            },
            Call::ScanInclusive => combine(GroupOperation::InclusiveScan, None),
            Call::ScanExclusive => combine(GroupOperation::ExclusiveScan, None),
            _ => Err(unexpected(instruction)),
        }
    }
}

fn reduce(
    w: &Writer,
    op: ReduceOp,
    operation: GroupOperation,
    cluster: Option<Scalar>,
    value: Scalar,
) -> Scalar {
    let class = if cluster.is_some() {
        Capability::GroupNonUniformClustered
    } else {
        Capability::GroupNonUniformArithmetic
    };
    let apply = |value: Scalar| {
        let arguments = [
            operands(&[w.subgroup(class)]),
            vec![operation.into()],
            operands(&[value]),
            operands(cluster.as_slice()),
        ];
        Scalar { id: w.compute(group_op(op), w.ty(value.kind), arguments.concat()), ..value }
    };
    match (op, value.kind) {
        (_, Kind::Float(_)) => apply(value),
        // At the top of its container, a narrow integer has the right order and identity.
        (ReduceOp::SMin | ReduceOp::SMax, _) => w.shift_by_padding(
            Op::ShiftRightLogical,
            apply(w.shift_by_padding(Op::ShiftLeftLogical, value)),
        ),
        _ => w.with_bits(value.kind, w.wrap(apply(w.bits_of(value)))),
    }
}

fn group_op(op: ReduceOp) -> Op {
    match op {
        ReduceOp::Add => Op::GroupNonUniformIAdd,
        ReduceOp::Mul => Op::GroupNonUniformIMul,
        ReduceOp::SMin => Op::GroupNonUniformSMin,
        ReduceOp::SMax => Op::GroupNonUniformSMax,
        ReduceOp::UMin => Op::GroupNonUniformUMin,
        ReduceOp::UMax => Op::GroupNonUniformUMax,
        ReduceOp::And => Op::GroupNonUniformBitwiseAnd,
        ReduceOp::Or => Op::GroupNonUniformBitwiseOr,
        ReduceOp::Xor => Op::GroupNonUniformBitwiseXor,
        ReduceOp::FAdd => Op::GroupNonUniformFAdd,
        ReduceOp::FMul => Op::GroupNonUniformFMul,
        ReduceOp::FMin => Op::GroupNonUniformFMin,
        ReduceOp::FMax => Op::GroupNonUniformFMax,
    }
}

fn synchronize(w: &Writer, call: Call, instruction: Value<'_>) -> Result<()> {
    if call != Call::Fence {
        let scope = match call {
            Call::Barrier => w.scope(Scope::Workgroup),
            _ => w.subgroup(Capability::GroupNonUniform),
        };
        w.perform(Op::ControlBarrier, operands(&[scope, scope, w.u32(0)]));
        return Ok(());
    }
    let scope = match FenceScope::from_code(immediate(instruction, 0)?) {
        Some(FenceScope::Subgroup) => w.subgroup(Capability::GroupNonUniform),
        Some(FenceScope::Workgroup) => w.scope(Scope::Workgroup),
        _ => w.scope(Scope::QueueFamily),
    };
    if let Some(semantics) =
        memory_semantics(FenceSemantics::from_bits_truncate(immediate(instruction, 1)? as u32))
    {
        w.perform(Op::MemoryBarrier, operands(&[scope, w.u32(semantics.bits())]));
    }
    Ok(())
}

/// `None` for a fence that orders nothing.
fn memory_semantics(fence: FenceSemantics) -> Option<MemorySemantics> {
    use MemorySemantics as Bits;
    let order =
        match (fence.contains(FenceSemantics::ACQUIRE), fence.contains(FenceSemantics::RELEASE)) {
            (true, true) => Bits::ACQUIRE_RELEASE | Bits::MAKE_VISIBLE | Bits::MAKE_AVAILABLE,
            (true, false) => Bits::ACQUIRE | Bits::MAKE_VISIBLE,
            (false, true) => Bits::RELEASE | Bits::MAKE_AVAILABLE,
            (false, false) => return None,
        };
    let mut classes = Bits::empty();
    classes.set(Bits::WORKGROUP_MEMORY, fence.contains(FenceSemantics::WORKGROUP_MEMORY));
    classes.set(
        Bits::UNIFORM_MEMORY | Bits::IMAGE_MEMORY,
        fence.contains(FenceSemantics::GLOBAL_MEMORY),
    );
    (!classes.is_empty()).then_some(order | classes)
}
