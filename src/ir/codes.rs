//! The enumerations that `llpc.*` calls carry as constant operands.

use super::{Builder, Type, Value};

/// The operation of a subgroup reduction or scan. Calls carry it as `op as u32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReduceOp {
    Add,
    Mul,
    SMin,
    SMax,
    UMin,
    UMax,
    And,
    Or,
    Xor,
    FAdd,
    FMul,
    FMin,
    FMax,
}

impl ReduceOp {
    pub fn from_code(code: u64) -> Option<Self> {
        use ReduceOp::*;
        [Add, Mul, SMin, SMax, UMin, UMax, And, Or, Xor, FAdd, FMul, FMin, FMax]
            .get(code as usize)
            .copied()
    }

    /// The value of `ty` that changes nothing, as SPIR-V defines it.
    pub fn identity(self, ty: Type<'_>) -> Value<'_> {
        let sign = 1 << (ty.scalar().bits() - 1);
        match self {
            Self::Add | Self::UMax | Self::Or | Self::Xor | Self::FAdd => ty.zero(),
            Self::Mul => ty.int(1),
            Self::SMin => ty.int(sign - 1),
            Self::SMax => ty.int(sign),
            Self::UMin | Self::And => ty.ones(),
            Self::FMul => ty.float(1.0),
            Self::FMin => ty.float(f64::INFINITY),
            Self::FMax => ty.float(f64::NEG_INFINITY),
        }
    }

    pub fn combine<'c>(self, b: &Builder<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match self {
            Self::Add => b.add(left, right),
            Self::Mul => b.mul(left, right),
            Self::SMin => b.math("smin", &[left, right]),
            Self::SMax => b.math("smax", &[left, right]),
            Self::UMin => b.math("umin", &[left, right]),
            Self::UMax => b.math("umax", &[left, right]),
            Self::And => b.and(left, right),
            Self::Or => b.or(left, right),
            Self::Xor => b.xor(left, right),
            Self::FAdd => b.fadd(left, right),
            Self::FMul => b.fmul(left, right),
            Self::FMin => b.math("minnum", &[left, right]),
            Self::FMax => b.math("maxnum", &[left, right]),
        }
    }
}

/// Who sees the order that an `llpc.fence` makes. Calls carry it as `scope as u32`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FenceScope {
    Subgroup,
    Workgroup,
    Device,
}

impl FenceScope {
    pub fn from_code(code: u64) -> Option<Self> {
        [Self::Subgroup, Self::Workgroup, Self::Device].get(code as usize).copied()
    }
}

bitflags::bitflags! {
    /// What an `llpc.fence` orders.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct FenceSemantics: u32 {
        const ACQUIRE = 1;
        const RELEASE = 2;
        const WORKGROUP_MEMORY = 4;
        /// Buffers and images.
        const GLOBAL_MEMORY = 8;
    }
}
