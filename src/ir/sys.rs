//! The way into LLVM's C API, which checks nothing by itself.
//!
//! A call is sound if its handles are live and of the kinds that it expects. The first holds by
//! construction: see [`Program::edit`](super::Program::edit). For the second, [`llvm!`] takes only
//! the functions that are listed in [`total`], unless the caller states a condition for it to check.

pub use inkwell::llvm_sys::core as partial;

/// The functions that accept any live handle of each parameter's type.
pub mod total {
    // What a value is.
    pub use super::partial::{
        LLVMGetFirstUse, LLVMGetValueContext, LLVMIsAAllocaInst, LLVMIsAArgument,
        LLVMIsAConstantDataArray, LLVMIsAConstantExpr, LLVMIsAConstantFP, LLVMIsAConstantInt,
        LLVMIsAFunction, LLVMIsAGlobalValue, LLVMIsAGlobalVariable, LLVMIsAInstruction,
        LLVMIsAMDNode, LLVMIsATerminatorInst, LLVMIsAUser, LLVMIsConstant, LLVMIsNull, LLVMIsUndef,
        LLVMPrintValueToString, LLVMTypeOf, LLVMValueAsMetadata, LLVMValueIsBasicBlock,
    };
    // Types.
    pub use super::partial::{
        LLVMDoubleTypeInContext, LLVMFloatTypeInContext, LLVMGetPoison, LLVMGetTypeContext,
        LLVMGetTypeKind, LLVMGetUndef, LLVMHalfTypeInContext, LLVMPointerTypeInContext,
        LLVMPrintTypeToString, LLVMTypeIsSized, LLVMVoidTypeInContext,
    };
    // Modules and their functions. Only a function is ever wrapped as a `Function`.
    pub use super::partial::{
        LLVMCountParams, LLVMGetFirstBasicBlock, LLVMGetFirstFunction, LLVMGetFirstGlobal,
        LLVMGetModuleContext, LLVMGetNextFunction, LLVMMetadataAsValue, LLVMPrintModuleToString,
        LLVMSetFunctionCallConv,
    };
    // Blocks, each of which is in a function.
    pub use super::partial::{
        LLVMBasicBlockAsValue, LLVMGetBasicBlockParent, LLVMGetBasicBlockTerminator,
        LLVMGetFirstInstruction, LLVMGetNextBasicBlock,
    };
    // Builders.
    pub use super::partial::{
        LLVMClearInsertionPosition, LLVMCreateBuilderInContext, LLVMGetInsertBlock,
        LLVMPositionBuilderAtEnd,
    };
}

/// Calls a function of `llvm-c/Core.h`: a [`total`] one, or any under the condition that it needs.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {
        llvm!(@call $crate::ir::sys::total::$function, $($argument),*)
    };
    ($function:ident($($argument:expr),* $(,)?) if $condition:expr) => {{
        assert!($condition, concat!(stringify!($function), " needs ", stringify!($condition)));
        llvm!(@call $crate::ir::sys::partial::$function, $($argument),*)
    }};
    (@call $function:path, $($argument:expr),*) => {{
        // SAFETY: the handles are live, and the function is total or its condition was just checked.
        #[allow(unsafe_code, unused_unsafe, reason = "the LLVM boundary")]
        let result = unsafe { $function($($argument),*) };
        result
    }};
}

/// Whether LLVM's `LLVMIsA...` function accepts the value.
macro_rules! is_a {
    ($test:ident, $value:expr) => {
        !llvm!($test($value.0)).is_null()
    };
}

/// Declares a `Copy` handle that cannot outlive the edit that made it, and is never null.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ident)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name<'c>(
            pub(super) inkwell::llvm_sys::prelude::$raw,
            std::marker::PhantomData<&'c ()>,
        );

        #[allow(dead_code, reason = "not every kind of handle needs each of these")]
        impl $name<'_> {
            #[track_caller]
            pub(super) fn wrap(raw: inkwell::llvm_sys::prelude::$raw) -> Self {
                Self::nullable(raw).expect(concat!("LLVM gave no ", stringify!($name)))
            }

            pub(super) fn nullable(raw: inkwell::llvm_sys::prelude::$raw) -> Option<Self> {
                (!raw.is_null()).then_some(Self(raw, std::marker::PhantomData))
            }

            /// The C view of a slice, which LLVM only reads.
            pub(super) fn array(handles: &[Self]) -> *mut inkwell::llvm_sys::prelude::$raw {
                handles.as_ptr().cast_mut().cast()
            }
        }
    };
}
