//! Shader source to SPIR-V, by running Khronos's glslang and SPIRV-Tools.
//!
//! No language is parsed here. The programs are looked for in `$LLPC_KHRONOS_DIR`, then among
//! the files that were [`shipped`] with the running program, then on `PATH`.
//!
//! ```
//! let spirv = llpc_source::glsl("#version 450\nvoid main() {}")?;
//! assert!(llpc_source::disassemble(&spirv)?.contains("OpEntryPoint GLCompute"));
//! # Ok::<(), llpc_source::Error>(())
//! ```

mod environment;
mod glslang;
mod hlsl;
mod program;
mod resident;
mod shipped;
mod spirv_tools;
mod text;

pub use environment::Environment;
pub use hlsl::RegisterShifts;
pub use llpc::{Language, Stage, stage_suffix};
pub use program::SHIPPED_PROGRAMS;
pub use shipped::{PACKED_FOLDER, shipped};
pub use spirv_tools::{
    disassemble, disassemble_at, find_spirv_tool, is_validator_outdated, optimize, validate,
};
pub use text::{at_line, decode_text, in_file, read_text};

use std::path::{Path, PathBuf};

/// The result of loading a shader.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a shader did not load.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A Khronos program found a fault in the shader. The text is its report.
    #[error("{0}")]
    Rejected(String),
    /// A Khronos program is not installed.
    #[error("`{program}` was not found: install the package {package}, or set LLPC_KHRONOS_DIR")]
    MissingProgram {
        /// The program's name.
        program: &'static str,
        /// The Debian package that has it.
        package: &'static str,
    },
    /// A file's suffix names no language.
    #[error("the suffix of {} is not .spv, .spvasm, .comp, .vert, .frag, .glsl or .hlsl", .0.display())]
    UnknownSuffix(PathBuf),
    /// A name is no target environment.
    #[error("`{0}` is not a target environment such as spv1.3, vulkan1.2 or vulkan1.1spv1.4")]
    UnknownEnvironment(String),
    /// Text is no list of [`RegisterShifts`].
    #[error("`{0}` is not a shift such as t=16, for one of the registers b, t, u and s")]
    UnknownShift(String),
    /// A file that should be text is not.
    #[error("the file is {0}: save it as UTF-8 text")]
    Encoding(&'static str),
    /// The operating system refused a request.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was being done.
        action: String,
        /// The refusal.
        cause: std::io::Error,
    },
}

impl Error {
    /// Says that the text which was compiled is that of `file`.
    pub fn in_file(self, file: &Path) -> Self {
        match self {
            Self::Rejected(report) => Self::Rejected(in_file(&report, file)),
            other => other,
        }
    }

    fn io(action: impl std::fmt::Display) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { action: action.to_string(), cause }
    }
}

/// How to compile source text.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The stage of GLSL or HLSL text.
    pub stage: Stage,
    /// `None` is SPIR-V 1.6 for GLSL and HLSL. Assembly takes its first `; Version: 1.x` or
    /// `; target-env: NAME` comment, else SPIR-V 1.3.
    pub environment: Option<Environment>,
    /// The HLSL function to compile. `None` is the only one with `numthreads`, or else `main`.
    pub entry_point: Option<String>,
    /// What is added to the numbers of HLSL's registers to give bindings.
    pub register_shifts: RegisterShifts,
    /// Where `#include` looks after the including file's own folder.
    pub include_dirs: Vec<PathBuf>,
    /// Macros, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Records source text and line numbers in the module.
    pub debug_info: bool,
    /// Says that many shaders will follow. GLSL then goes through glslang's library, if it is
    /// installed, which gives the same modules and starts only once, but runs in this process.
    pub is_batch: bool,
}

/// A SPIR-V module and where it came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shader {
    /// The module.
    pub spirv: Vec<u8>,
    /// The files that `#include` read.
    pub includes: Vec<PathBuf>,
}

impl From<Vec<u8>> for Shader {
    fn from(spirv: Vec<u8>) -> Self {
        Self { spirv, includes: Vec::new() }
    }
}

/// Compiles a GLSL compute shader with default [`Options`].
pub fn glsl(text: &str) -> Result<Vec<u8>> {
    Ok(compile(Language::Glsl, text, &Options::default())?.spirv)
}

/// Assembles SPIR-V text with default [`Options`]. The module is not validated.
pub fn assemble(text: &str) -> Result<Vec<u8>> {
    spirv_tools::assemble(text, None)
}

/// Compiles the text of a shader.
pub fn compile(language: Language, text: &str, options: &Options) -> Result<Shader> {
    match language {
        Language::Assembly => spirv_tools::assemble(text, options.environment).map(Shader::from),
        Language::Glsl => glslang::glsl(glslang::Input::text(text), options),
        Language::Hlsl => hlsl::compile(glslang::Input::text(text), options),
    }
}

/// Compiles a file in the given language, whatever its suffix.
pub fn compile_file(language: Language, path: &Path, options: &Options) -> Result<Shader> {
    let text = read_text(path)?;
    let shader = match language {
        Language::Assembly => compile(language, &text, options),
        Language::Glsl => glslang::glsl(glslang::Input::file(path, &text), options),
        Language::Hlsl => hlsl::compile(glslang::Input::file(path, &text), options),
    };
    shader.map_err(|error| error.in_file(path))
}

/// Reads a `.spv` file, which needs no outside program, or compiles a source file by its suffix.
/// A name that shows a stage overrides [`Options::stage`].
pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Shader> {
    let path = path.as_ref();
    if path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("spv")) {
        return read(path).map(Shader::from);
    }
    let language = Language::of_path(path).ok_or_else(|| Error::UnknownSuffix(path.into()))?;
    let stage = Stage::of_path(path).unwrap_or(options.stage);
    compile_file(language, path, &Options { stage, ..options.clone() })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::io(format_args!("read {}", path.display())))
}
