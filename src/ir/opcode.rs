//! LLVM's enumerations, under Rust names.

use inkwell::llvm_sys::{LLVMAtomicRMWBinOp, LLVMOpcode};

pub use inkwell::{AtomicOrdering as Ordering, FloatPredicate, IntPredicate};

macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident = $raw:ident { $($ours:ident = $theirs:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum $name { $($ours),* }

        impl $name {
            pub(super) fn raw(self) -> $raw {
                match self { $(Self::$ours => $raw::$theirs),* }
            }

            pub(super) fn from_raw(raw: $raw) -> Option<Self> {
                match raw { $($raw::$theirs => Some(Self::$ours),)* _ => None }
            }
        }
    };
}

mirror! {
    /// The instructions that a shader can become.
    Opcode = LLVMOpcode {
        Ret = LLVMRet, Br = LLVMBr, Switch = LLVMSwitch, Unreachable = LLVMUnreachable,
        FNeg = LLVMFNeg, Add = LLVMAdd, FAdd = LLVMFAdd, Sub = LLVMSub, FSub = LLVMFSub,
        Mul = LLVMMul, FMul = LLVMFMul, UDiv = LLVMUDiv, SDiv = LLVMSDiv, FDiv = LLVMFDiv,
        URem = LLVMURem, SRem = LLVMSRem, Shl = LLVMShl, LShr = LLVMLShr, AShr = LLVMAShr,
        And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
        Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore, Gep = LLVMGetElementPtr,
        Trunc = LLVMTrunc, ZExt = LLVMZExt, SExt = LLVMSExt, FPToUI = LLVMFPToUI,
        FPToSI = LLVMFPToSI, UIToFP = LLVMUIToFP, SIToFP = LLVMSIToFP, FPTrunc = LLVMFPTrunc,
        FPExt = LLVMFPExt, PtrToInt = LLVMPtrToInt, IntToPtr = LLVMIntToPtr,
        BitCast = LLVMBitCast, AddrSpaceCast = LLVMAddrSpaceCast,
        ICmp = LLVMICmp, FCmp = LLVMFCmp, Phi = LLVMPHI, Call = LLVMCall, Select = LLVMSelect,
        ExtractElement = LLVMExtractElement, InsertElement = LLVMInsertElement,
        ShuffleVector = LLVMShuffleVector, ExtractValue = LLVMExtractValue,
        InsertValue = LLVMInsertValue, Freeze = LLVMFreeze, Fence = LLVMFence,
        CmpXchg = LLVMAtomicCmpXchg, AtomicRmw = LLVMAtomicRMW,
    }
}

impl Opcode {
    pub fn is_binary(self) -> bool {
        (Self::Add as u8..=Self::Xor as u8).contains(&(self as u8))
    }

    pub fn is_cast(self) -> bool {
        (Self::Trunc as u8..=Self::AddrSpaceCast as u8).contains(&(self as u8))
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Self::Ret | Self::Br | Self::Switch | Self::Unreachable)
    }
}

mirror! {
    /// The operation of an `atomicrmw` or of `llpc.buffer.atomic`.
    AtomicOp = LLVMAtomicRMWBinOp {
        Exchange = LLVMAtomicRMWBinOpXchg, Add = LLVMAtomicRMWBinOpAdd, Sub = LLVMAtomicRMWBinOpSub,
        And = LLVMAtomicRMWBinOpAnd, Or = LLVMAtomicRMWBinOpOr, Xor = LLVMAtomicRMWBinOpXor,
        SMax = LLVMAtomicRMWBinOpMax, SMin = LLVMAtomicRMWBinOpMin,
        UMax = LLVMAtomicRMWBinOpUMax, UMin = LLVMAtomicRMWBinOpUMin,
        FAdd = LLVMAtomicRMWBinOpFAdd, FMax = LLVMAtomicRMWBinOpFMax, FMin = LLVMAtomicRMWBinOpFMin,
    }
}

impl AtomicOp {
    /// The operation that a call carries as `op as u32`.
    pub fn from_code(code: u64) -> Option<Self> {
        use AtomicOp::*;
        let all = [Exchange, Add, Sub, And, Or, Xor, SMax, SMin, UMax, UMin, FAdd, FMax, FMin];
        all.into_iter().find(|&op| op as u64 == code)
    }
}

bitflags::bitflags! {
    /// The fast-math flags of an instruction.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
    pub struct FastMath: u32 {
        const REASSOCIATE = 1;
        const NO_NANS = 2;
        const NO_INFINITIES = 4;
        const NO_SIGNED_ZEROS = 8;
        const RECIPROCAL = 16;
        const CONTRACT = 32;
        const APPROXIMATE = 64;
    }
}

/// The address spaces of the lowered IR. AMDGPU and NVPTX number theirs the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Space(pub u32);

impl Space {
    /// A machine's flat addresses. Only back ends use it.
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const WORKGROUP: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
}
