//! The one safe layer over LLVM, and the analyses that its C API lacks.
//!
//! A [`Program`] owns a module. inkwell's value types are one enum case per kind, which suits
//! building but not rewriting, so passes use the untyped `Copy` handles here instead. A handle is
//! always live, and a method that gets the wrong kind of value or type panics: see [`sys`].
//!
//! Two things are left to the code that uses this layer, since checking them would take a sixth of
//! a compilation. A pass leaves valid IR, which debug builds and `Options::verify` check. And an
//! intrinsic is declared with all the types that it is overloaded on.

#[macro_use]
mod sys;

mod affine;
mod array;
mod builder;
mod call;
mod cfg;
mod codes;
mod edges;
mod emitter;
mod footprint;
mod function;
mod image;
mod instruction;
mod lines;
mod machine;
mod matrix;
mod module;
mod opcode;
mod program;
mod rules;
mod sharing;
mod signature;
mod spread;
mod stage;
mod text;
mod timeline;
mod trips;
mod types;
mod uniformity;
mod value;
mod vectors;
mod waits;

pub use affine::{Affine, Linear};
pub use array::PrivateArray;
pub use builder::Builder;
pub use call::{Call, Effects, Varies};
pub use cfg::{Cfg, Loop};
pub use codes::{FenceScope, FenceSemantics, ReduceOp};
pub use edges::Edge;
pub use footprint::{Footprint, Region, Writes};
pub use function::{Block, Function};
pub use image::{Dimension, Handle, ImageCall, ImageOp, ImageOperands, ImageShape};
pub use lines::LineTables;
pub use machine::{Architecture, CodegenLevel, Machine, OutputKind};
pub use matrix::{
    Encoding, Fragment, MatrixAccess, MatrixConversion, MatrixProduct, MatrixRole, MatrixShape,
};
pub use module::{Metadata, Module};
pub use opcode::{AtomicOp, FastMath, FloatPredicate, IntPredicate, Opcode, Ordering, Space};
pub use program::Program;
pub use sharing::share_calls;
pub use spread::{
    Pattern, Spread, TILE, TILE_LANES, Tiled, TiledProduct, WHOLE_SUBGROUP, common_divisor,
};
pub use stage::{BuiltInShape, Discard, Interpolation, Position, Sampling, Slot, StageCall};
pub use timeline::Timeline;
pub use trips::{KEEP_ROLLED, UNROLL};
pub use types::{MOST_COMPONENTS, Type};
pub use uniformity::{Divergence, Uniformity, dependents};
pub use value::Value;
