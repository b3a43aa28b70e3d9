//! The cooperative matrices that are worth using on a target.

/// The type of a matrix's components.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are those of the types")]
pub enum Component {
    F16,
    BFloat16,
    F32,
    I8,
    U8,
    I32,
    U32,
}

/// A product of matrices of subgroup scope, which is faster than one that a shader writes out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MatrixKind {
    /// M, N and K.
    pub size: [u32; 3],
    /// Of A and B.
    pub factor: Component,
    /// Of C and the result.
    pub sum: Component,
}
