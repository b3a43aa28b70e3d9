//! LLPC's `.pipe` files: one whole pipeline, as sections of shader text and `key = value` lines.
//!
//! [`parse`] reads one, and [`ComputePipeline::dump`](crate::pipeline::ComputePipeline::dump) writes one.
//! Parsing touches no other file and runs no program. A key that only tunes LLPC's internals
//! gives a note. One that asks for different behaviour, which we lack, is an error.

mod dump;
mod layout;
mod options;
mod other_options;
mod specialization;
mod syntax;

pub use options::DEFAULT_SHADOW_TABLE;
pub use syntax::parse_integer;

use crate::backend::amdgpu;
use crate::model::{Options, ResourceLayout, Specialization};
use options::Draft;
use std::path::PathBuf;
use syntax::{Entry, Section};

/// The last version of the format that LLPC defined.
const NEWEST_VERSION: u32 = 76;

/// How the names of the sections of other pipelines begin.
const OTHER_STAGES: [&str; 23] = [
    "Vs",
    "Tcs",
    "Tes",
    "Gs",
    "Fs",
    "Task",
    "Mesh",
    "Vertex",
    "Tess",
    "Geometry",
    "Fragment",
    "Graphics",
    "RayTracing",
    "RayGen",
    "Intersect",
    "AnyHit",
    "ClosestHit",
    "Miss",
    "Callable",
    "Rgen",
    "Sect",
    "Ahit",
    "Chit",
];

/// Why a `.pipe` file was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A line is malformed, or asks for something that is not implemented.
    #[error("line {number}: {reason}\n{number:>5} | {text}")]
    Line {
        /// The line's number, from 1.
        number: usize,
        /// The line itself.
        text: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The file describes a graphics or ray tracing pipeline, as the named section shows.
    #[error("[{0}] is not part of a compute pipeline")]
    NotCompute(String),
    /// No section holds or names a compute shader.
    #[error("no compute shader: expected a section such as [CsGlsl], [CsSpirv] or [CsSpvFile]")]
    NoShader,
}

type Result<T> = std::result::Result<T, Error>;

/// The language of a shader's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// GLSL for Vulkan.
    Glsl,
    /// HLSL.
    Hlsl,
    /// SPIR-V assembly.
    Assembly,
}

/// Where a pipeline's shader is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// In the `.pipe` file, padded with empty lines so that it keeps its line numbers.
    Inline(Language, String),
    /// In a source file, relative to the `.pipe` file.
    File(Language, PathBuf),
    /// In a SPIR-V file, relative to the `.pipe` file.
    Binary(PathBuf),
}

/// All that a `.pipe` file says beside its shader.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct State {
    /// The entry point's name.
    pub entry_point: Option<String>,
    /// Values for specialization constants.
    pub specialization: Specialization,
    /// The layout, if the file has any nodes.
    pub layout: Option<ResourceLayout>,
    /// Options for every target.
    pub options: Options,
    /// Options for AMD GPUs. The file does not name the GPU.
    pub amd: amdgpu::Settings,
    /// The file does not allow its `waveSize` to show in the subgroup size, which stays the
    /// device's unless `subgroupSize` is given.
    pub hides_wave_size: bool,
}

/// A parsed `.pipe` file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipe {
    /// The shader.
    pub source: Source,
    /// How to compile it.
    pub state: State,
    /// What was read but has no effect.
    pub notes: Vec<String>,
}

/// Parses the text of a compute `.pipe` file.
pub fn parse(text: &str) -> Result<Pipe> {
    let sections = syntax::sections(text);
    let is_other = |name: &&str| OTHER_STAGES.iter().any(|stage| name.starts_with(stage));
    if let Some(name) = sections.iter().map(|section| section.name).find(is_other) {
        return Err(Error::NotCompute(name.to_owned()));
    }
    let is_own_dump = text.starts_with(dump::SIGNATURE);
    let draft = if is_own_dump { Draft::of(State::default()) } else { Draft::default() };
    let mut parser = Parser { draft, ..Parser::default() };
    sections.iter().try_for_each(|section| parser.section(section))?;
    parser.finish()
}

#[derive(Default)]
struct Parser<'a> {
    source: Option<Source>,
    draft: Draft,
    constants: specialization::Constants<'a>,
    /// Older files keep the layout in `[CsInfo]`.
    shader_mapping: layout::Mapping<'a>,
    mapping: layout::Mapping<'a>,
    ignored: Vec<&'a str>,
    notes: Vec<String>,
}

impl<'a> Parser<'a> {
    fn section(&mut self, section: &Section<'a>) -> Result<()> {
        let read: fn(&mut Self, &Entry<'a>) -> Result<bool> = match section.name {
            "Version" => Self::version,
            "CsInfo" | "ComputeShaderInfo" => Self::shader_info,
            "ResourceMapping" => |parser, entry| parser.mapping.read(entry),
            "ComputePipelineState" => Self::option,
            _ => return self.shader(section),
        };
        for entry in section.entries() {
            let entry = entry?;
            if !read(self, &entry)? {
                self.notes.push(format!("line {}: unknown key `{}`", entry.line.number, entry.key));
            }
        }
        Ok(())
    }

    fn shader(&mut self, section: &Section<'a>) -> Result<()> {
        let form = section.name.strip_prefix("Cs").or(section.name.strip_prefix("ComputeShader"));
        let source = match form {
            Some("Glsl") => Source::Inline(Language::Glsl, section.text()),
            Some("Hlsl") => Source::Inline(Language::Hlsl, section.text()),
            Some("Spirv") => Source::Inline(Language::Assembly, section.text()),
            Some("GlslFile") => Source::File(Language::Glsl, file_name(section)?),
            Some("HlslFile") => Source::File(Language::Hlsl, file_name(section)?),
            Some("SpvasmFile") => Source::File(Language::Assembly, file_name(section)?),
            Some("SpvFile") => Source::Binary(file_name(section)?),
            _ => {
                let (number, name) = (section.header.number, section.name);
                self.notes.push(format!("line {number}: unknown section [{name}]"));
                return Ok(());
            }
        };
        match self.source.replace(source) {
            Some(_) => Err(section.header.error("a pipeline has only one compute shader")),
            None => Ok(()),
        }
    }

    fn version(&mut self, entry: &Entry<'a>) -> Result<bool> {
        if entry.key == "version" && entry.number()? > NEWEST_VERSION {
            return Err(entry.error(format!("the newest known version is {NEWEST_VERSION}")));
        }
        Ok(entry.key == "version")
    }

    fn shader_info(&mut self, entry: &Entry<'a>) -> Result<bool> {
        if entry.key == "entryPoint" {
            self.draft.state.entry_point =
                Some(entry.value.to_owned()).filter(|name| !name.is_empty());
            return Ok(true);
        }
        Ok(self.constants.read(entry)? || self.shader_mapping.read(entry)? || self.option(entry)?)
    }

    fn option(&mut self, entry: &Entry<'a>) -> Result<bool> {
        let name = entry.key.strip_prefix("options.").unwrap_or(entry.key);
        let option = Entry { key: name, ..*entry };
        Ok(self.draft.read(&option)? || other_options::review(&option, &mut self.ignored)?)
    }

    fn finish(self) -> Result<Pipe> {
        let Self { source, draft, mut notes, .. } = self;
        let mut state = draft.finish();
        state.specialization = self.constants.finish()?;
        state.layout = match self.mapping.finish(true, &mut notes)? {
            None => self.shader_mapping.finish(false, &mut notes)?,
            layout => layout,
        };
        if !self.ignored.is_empty() {
            notes.push(format!("no effect, as they only tune LLPC: {}", self.ignored.join(", ")));
        }
        Ok(Pipe { source: source.ok_or(Error::NoShader)?, state, notes })
    }
}

fn file_name(section: &Section<'_>) -> Result<PathBuf> {
    for entry in section.entries() {
        let entry = entry?;
        if entry.key == "fileName" {
            // Pipelines that were dumped on Windows name their files in its way.
            return Ok(entry.value.replace('\\', "/").into());
        }
    }
    Err(section.header.error("the section has no `fileName`"))
}
