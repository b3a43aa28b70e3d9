//! What can go wrong.

/// Why a shader could not be loaded or did not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No such GPU is emulated.
    #[error("the emulator runs gfx10.3, gfx11 and gfx12, and not {0}")]
    Gpu(String),
    /// The ELF or its metadata breaks the ABI.
    #[error("cannot load the shader: {0}")]
    Load(String),
    /// An instruction failed.
    #[error("at code offset {offset:#x}, `{instruction}`: {fault}")]
    Execution {
        /// Bytes from the entry point.
        offset: u64,
        /// The instruction's assembly text.
        instruction: String,
        /// What happened.
        fault: Fault,
    },
    /// A vertex or fragment wave did not give the fixed hardware what the metadata promised.
    #[error("the {stage} shader {reason}")]
    Export {
        /// `vertex` or `fragment`.
        stage: &'static str,
        /// What it did.
        reason: String,
    },
    /// A draw's state does not fit the pipeline.
    #[error("cannot draw: {0}")]
    Draw(String),
    /// A draw has state that the rasteriser lacks, which is named.
    #[error("the rasteriser lacks {0}")]
    State(String),
    /// A workgroup ran past [`crate::Allocation::instruction_limit`].
    #[error("a workgroup was still running after {0} instructions")]
    Runaway(u64),
}

/// Why an instruction failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The opcode, an operand or a modifier has no meaning here.
    #[error("unknown instruction")]
    Unknown,
    /// The instruction samples a cube.
    #[error("sampling a cube is not emulated")]
    CubeSampling,
    /// The instruction names a register that the wave was not given.
    #[error("v{0} is beyond the allocated registers")]
    Register(usize),
    /// The instruction touches bytes outside every allocation.
    #[error("stray access of {bytes} bytes at {address:#x} in {space}")]
    Stray {
        /// `memory`, `LDS` or `scratch`.
        space: &'static str,
        /// The first byte.
        address: u64,
        /// The size of the access.
        bytes: usize,
    },
    /// The wave has not done what the instruction relies on.
    #[error("the wave has not {0}")]
    Unprepared(&'static str),
    /// The hardware forbids the instruction at this point.
    #[error("it comes after {0}")]
    Late(&'static str),
    /// The instruction reads an input beyond those that the metadata lists.
    #[error("there is no attribute {0}")]
    Attribute(usize),
    /// A matrix instruction's result is undefined.
    #[error("undefined matrix product: {0}")]
    Matrix(&'static str),
    /// A descriptor has a field that the instruction cannot use.
    #[error("bad descriptor: {0}")]
    Descriptor(&'static str),
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;
