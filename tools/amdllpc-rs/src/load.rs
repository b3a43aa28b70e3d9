//! From an input file to SPIR-V and pipeline state.

use crate::failure::Failure;
use crate::flags::Flags;
use crate::plan::Input;
use llpc::ResourceLayout;
use llpc::pipe::{self, Language, Source, State};
use llpc_source::{Environment, Shader};
use std::path::{Path, PathBuf};

pub struct Loaded {
    pub spirv: Vec<u8>,
    pub state: State,
    /// The text that the module was assembled from, if it was.
    pub assembly: Option<String>,
    /// Every file that was read, the input first.
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub fn load(input: &Input, flags: &Flags, is_batch: bool) -> Result<Loaded, Failure> {
    if let Some(stage) = input.other_stage() {
        return Err(Failure::NotCompute(format!("this is a .{stage} shader")));
    }
    let is_pipe = input.has_suffix("pipe");
    let pipe::Pipe { source, mut state, mut notes } = match is_pipe {
        true => read_pipe(&input.path)?,
        false => bare_shader(input, flags)?,
    };
    state.entry_point = input.entry_point.clone().or(state.entry_point);
    flags.apply(&mut state);

    let mut files = vec![input.path.clone()];
    let options = source_options(flags, &state, is_pipe.then_some(&input.path), is_batch);
    let (shader, assembly) = compile(&source, &options)?;
    if let (true, Source::File(_, path) | Source::Binary(path)) = (is_pipe, &source) {
        files.push(path.clone());
    }
    files.extend(shader.includes);
    if !is_pipe && (assembly.is_some() || matches!(source, Source::Binary(_))) {
        notes.extend(validate(&shader.spirv, flags)?);
    }
    Ok(Loaded { spirv: shader.spirv, state, assembly, files, notes })
}

fn read_pipe(path: &Path) -> Result<pipe::Pipe, Failure> {
    let mut pipe = pipe::parse(&llpc_source::read_text(path)?)?;
    if let Source::File(_, file) | Source::Binary(file) = &mut pipe.source {
        *file = path.with_file_name("").join(&file);
    }
    Ok(pipe)
}

/// The pipeline that a shader file stands for.
fn bare_shader(input: &Input, flags: &Flags) -> Result<pipe::Pipe, Failure> {
    let text_in = |language| Source::File(language, input.path.clone());
    let source = match llpc_source::Language::of_path(&input.path) {
        Some(llpc_source::Language::Glsl) => text_in(Language::Glsl),
        Some(llpc_source::Language::Hlsl) => text_in(Language::Hlsl),
        Some(llpc_source::Language::Assembly) => text_in(Language::Assembly),
        None if input.has_suffix("spv") => Source::Binary(input.path.clone()),
        None if input.has_suffix("ll") => {
            return Err(Failure::Invalid("LLVM IR is only read to run -passes=NAME on it".into()));
        }
        None => {
            let known = ".spv, .spvasm, .comp, .glsl, .hlsl or .pipe";
            return Err(Failure::Invalid(format!("Unknown file extension: expected {known}")));
        }
    };
    let layout = (flags.rare.auto_layout_desc == Some(false)).then(ResourceLayout::default);
    Ok(pipe::Pipe { source, state: State { layout, ..State::default() }, notes: Vec::new() })
}

fn source_options(
    flags: &Flags,
    state: &State,
    pipe: Option<&PathBuf>,
    is_batch: bool,
) -> llpc_source::Options {
    // Text inside a `.pipe` file includes from that file's folder.
    let own_folder = pipe.map(|path| Path::new(".").join(path).with_file_name(""));
    llpc_source::Options {
        environment: flags.rare.target_env,
        entry_point: state.entry_point.clone(),
        include_dirs: own_folder.into_iter().chain(flags.include_dirs.iter().cloned()).collect(),
        defines: flags.defines.clone(),
        debug_info: state.options.line_tables,
        register_shifts: flags.rare.register_shift.unwrap_or_default(),
        is_batch,
    }
}

fn source_language(language: Language) -> llpc_source::Language {
    match language {
        Language::Glsl => llpc_source::Language::Glsl,
        Language::Hlsl => llpc_source::Language::Hlsl,
        Language::Assembly => llpc_source::Language::Assembly,
    }
}

/// Gives the shader, and its text if that is assembly.
fn compile(
    source: &Source,
    options: &llpc_source::Options,
) -> Result<(Shader, Option<String>), Failure> {
    let from_text = |language, text: String| {
        let shader = llpc_source::compile(source_language(language), &text, options)?;
        Ok((shader, (language == Language::Assembly).then_some(text)))
    };
    match source {
        Source::Inline(language, text) => from_text(*language, text.clone()),
        Source::File(Language::Assembly, path) => {
            from_text(Language::Assembly, llpc_source::read_text(path)?)
        }
        Source::File(language, path) => {
            Ok((llpc_source::compile_file(source_language(*language), path, options)?, None))
        }
        Source::Binary(path) => {
            let spirv =
                std::fs::read(path).map_err(|cause| Failure::cannot("read", path, cause))?;
            Ok((spirv.into(), None))
        }
    }
}

/// Runs `spirv-val` under the universal rules, as amdllpc does. Our reader makes the checks that
/// it relies on itself. So unless the flag asks for it, the program need not be installed, and
/// the refusal of one that is older than the module gives only a note.
fn validate(spirv: &[u8], flags: &Flags) -> Result<Option<String>, Failure> {
    let asked = flags.rare.validate_spirv;
    let Some(own) = Environment::of_module(spirv).filter(|_| asked != Some(false)) else {
        return Ok(None);
    };
    let layout = flags.rare.scalar_block_layout.then_some("--scalar-block-layout");
    match llpc_source::validate(spirv, flags.rare.target_env.unwrap_or(own), layout.as_slice()) {
        Err(llpc_source::Error::MissingProgram { .. }) if asked.is_none() => Ok(None),
        Err(llpc_source::Error::Rejected(report))
            if asked.is_none() && llpc_source::is_validator_outdated(&report) =>
        {
            Ok(Some(format!("this spirv-val is too old to judge the module, and says: {report}")))
        }
        Err(llpc_source::Error::Rejected(report)) => {
            Err(Failure::Invalid(format!("Failed to validate SPIR-V:\n{report}")))
        }
        other => Ok(other.map(|()| None)?),
    }
}
