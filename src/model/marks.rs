//! What the reader leaves in the IR for lowering, beyond `docs/ir.md`.
//!
//! Besides these marks, functions are not yet inlined, and an access may name its resource by a
//! variable.

/// `void (i32 merge)` starts a loop header, and names the loop's merge block.
pub const LOOP: &str = "spirv.loop";

/// `void (i32 label)` stands where invocations reconverge: at a merge block, at a continue target,
/// and after a call. Only shaders with subgroup operations have this mark and [`LOOP`].
pub const JOIN: &str = "spirv.join";

/// The start of the name of a global that holds the address of a `Private` variable. The entry
/// function stores its `alloca` there, and other functions load it.
pub const PRIVATE_ADDRESS: &str = "spirv.private";
