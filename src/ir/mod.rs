//! The one safe layer over LLVM, and the analyses that its C API lacks.
//!
//! inkwell owns the context and the target machines. Its value types are one enum case per kind,
//! which suits building but not rewriting, so passes use the untyped `Copy` handles here instead.
//! A handle lives as long as its [`Context`]. As in inkwell, two rules are the caller's to keep:
//! operands have the types that LLVM asks for, and an erased handle is not used again. The reader
//! checks the first for all that comes from a shader, and debug builds verify after every pass.

/// Calls a function of `llvm-c/Core.h` on handles of a live context.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: handles borrow their context, which owns what they point to; slices are passed
        // with their lengths; the module's documentation gives the two rules left to callers.
        #[allow(unsafe_code, unused_unsafe, reason = "the LLVM boundary")]
        let result = unsafe { inkwell::llvm_sys::core::$function($($argument),*) };
        result
    }};
}

/// Declares a `Copy` handle that is bound to the lifetime of its context.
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
            pub(super) fn wrap(raw: inkwell::llvm_sys::prelude::$raw) -> Self {
                Self(raw, std::marker::PhantomData)
            }

            pub(super) fn nullable(raw: inkwell::llvm_sys::prelude::$raw) -> Option<Self> {
                (!raw.is_null()).then(|| Self::wrap(raw))
            }

            /// The C view of a slice, which LLVM only reads.
            pub(super) fn array(handles: &[Self]) -> *mut inkwell::llvm_sys::prelude::$raw {
                handles.as_ptr().cast_mut().cast()
            }
        }
    };
}

mod affine;
mod array;
mod builder;
mod call;
mod cfg;
mod edges;
mod footprint;
mod function;
mod image;
mod instruction;
mod lines;
mod machine;
mod module;
mod opcode;
mod text;
mod trips;
mod types;
mod uniformity;
mod value;
mod waits;

pub use affine::{Affine, Linear};
pub use array::PrivateArray;
pub use builder::Builder;
pub use call::{Call, Effects, FenceScope, FenceSemantics, ReduceOp};
pub use cfg::{Cfg, Loop};
pub use edges::Edge;
pub use footprint::{Footprint, Region};
pub use function::{Block, Function};
pub use image::{Dimension, Handle, ImageCall, ImageOp, ImageOperands, ImageShape};
pub use lines::LineTables;
pub use machine::{Architecture, CodegenLevel, Machine, OutputKind};
pub use module::{Context, Metadata, Module};
pub use opcode::{AtomicOp, FastMath, FloatPredicate, IntPredicate, Opcode, Ordering, Space};
pub use trips::UNROLL;
pub use types::Type;
pub use uniformity::{Divergence, Uniformity};
pub use value::Value;
