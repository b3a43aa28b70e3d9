//! LLPC's `.pipe` files: one whole pipeline, as sections of shader text and `key = value` lines.
//!
//! [`parse_any`] reads one, and the `dump` of a pipeline, such as
//! [`ComputePipeline::dump`](crate::pipeline::ComputePipeline::dump), writes one.
//! Parsing touches no other file and runs no program. A key that only tunes LLPC's internals
//! gives a note. One that asks for different behaviour, which we lack, is an error.

mod dump;
mod graphics;
mod layout;
mod options;
mod other_options;
mod specialization;
mod syntax;

pub use crate::model::Language;
pub use options::DEFAULT_SHADOW_TABLE;
pub use syntax::parse_integer;

use crate::backend::amdgpu;
use crate::model::{GraphicsState, Options, ResourceLayout, Specialization, Stage};
use options::Draft;
use std::ops::Range;
use std::path::PathBuf;
use syntax::{Entry, Section};

/// The last version of the format that LLPC defined.
const NEWEST_VERSION: u32 = 76;

/// Each stage that we have, with the short and the long start of its sections' names.
const STAGES: [(Stage, [&str; 2]); 3] = [
    (Stage::Compute, ["Cs", "ComputeShader"]),
    (Stage::Vertex, ["Vs", "VertexShader"]),
    (Stage::Fragment, ["Fs", "FragmentShader"]),
];

/// The other stages, each with how the names of its sections begin.
const OTHER_STAGES: [(&str, &str); 5] = [
    ("tessellation", "Tcs Tes"),
    ("geometry", "Gs Geometry"),
    ("task", "Task"),
    ("mesh", "Mesh"),
    (
        "ray tracing",
        "RayTracing RayGen Intersect AnyHit ClosestHit Miss Callable Rgen Sect Ahit Chit",
    ),
];

const GRAPHICS_STATE: &str = "GraphicsPipelineState";
const VERTEX_INPUT: &str = "VertexInputState";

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
    /// The named section is of a stage that was not asked for, or [that we lack](other_stage).
    #[error("[{0}] is of a stage that this pipeline cannot have")]
    NotCompute(String),
    /// No section holds or names a shader.
    #[error("no shader: expected a section such as [CsGlsl], [VsSpirv] or [FsSpvFile]")]
    NoShader,
}

type Result<T> = std::result::Result<T, Error>;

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

/// A parsed compute `.pipe` file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pipe {
    /// The shader.
    pub source: Source,
    /// How to compile it.
    pub state: State,
    /// What was read but has no effect.
    pub notes: Vec<String>,
}

/// A parsed `.pipe` file of either kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AnyPipe {
    /// Each shader and how to compile it, in the order that they run. All have the same layout.
    pub shaders: Vec<(Stage, Source, State)>,
    /// The state of a graphics pipeline.
    pub graphics: Option<GraphicsState>,
    /// What was read but has no effect.
    pub notes: Vec<String>,
}

/// The name of the stage that a section belongs to, if we lack that stage.
pub fn other_stage(section: &str) -> Option<&'static str> {
    let has = |starts: &str| starts.split(' ').any(|start| section.starts_with(start));
    OTHER_STAGES.iter().find(|(_, starts)| has(starts)).map(|&(name, _)| name)
}

/// The place in [`STAGES`] of a section's stage, and the rest of its name.
fn split_stage(section: &str) -> Option<(usize, &str)> {
    let form = |starts: &[&str; 2]| starts.iter().find_map(|start| section.strip_prefix(start));
    STAGES.iter().enumerate().find_map(|(index, (_, starts))| Some((index, form(starts)?)))
}

fn is_of_graphics(section: &str) -> bool {
    [GRAPHICS_STATE, VERTEX_INPUT].contains(&section)
        || split_stage(section).is_some_and(|(index, _)| STAGES[index].0 != Stage::Compute)
}

/// Parses the text of a compute `.pipe` file.
pub fn parse(text: &str) -> Result<Pipe> {
    let AnyPipe { mut shaders, notes, .. } = parse_sections(text, false)?;
    let (_, source, state) = shaders.swap_remove(0);
    Ok(Pipe { source, state, notes })
}

/// Parses the text of a compute or graphics `.pipe` file.
pub fn parse_any(text: &str) -> Result<AnyPipe> {
    parse_sections(text, true)
}

fn parse_sections(text: &str, takes_graphics: bool) -> Result<AnyPipe> {
    let sections = syntax::sections(text);
    let names = || sections.iter().map(|section| section.name);
    let is_refused =
        |name: &&str| other_stage(name).is_some() || !takes_graphics && is_of_graphics(name);
    if let Some(name) = names().find(is_refused) {
        return Err(Error::NotCompute(name.to_owned()));
    }
    let graphics = names().any(is_of_graphics).then(graphics::Draft::default);
    let mut parser = Parser { graphics, ..Parser::default() };
    if text.starts_with(dump::SIGNATURE) {
        parser.shaders.iter_mut().for_each(|shader| shader.draft = Draft::of(State::default()));
    }
    sections.iter().try_for_each(|section| parser.section(section))?;
    parser.finish()
}

#[derive(Default)]
struct Parser<'a> {
    /// As in [`STAGES`].
    shaders: [ShaderParser<'a>; STAGES.len()],
    graphics: Option<graphics::Draft>,
    mapping: layout::Mapping<'a>,
    /// The entry that asks for colours to be exported by a shader of their own.
    export_shader: Option<Entry<'a>>,
    ignored: Vec<&'a str>,
    notes: Vec<String>,
}

#[derive(Default)]
struct ShaderParser<'a> {
    source: Option<Source>,
    draft: Draft,
    constants: specialization::Constants<'a>,
    /// Older files keep the layout with each shader.
    mapping: layout::Mapping<'a>,
}

impl<'a> Parser<'a> {
    fn section(&mut self, section: &Section<'a>) -> Result<()> {
        let stage = split_stage(section.name);
        match (section.name, stage, &mut self.graphics) {
            (GRAPHICS_STATE | VERTEX_INPUT, _, Some(graphics)) => {
                graphics.open(section.name == VERTEX_INPUT)
            }
            ("Version" | "ResourceMapping" | "ComputePipelineState", ..)
            | (_, Some((_, "Info")), _) => {}
            _ => return self.shader(section),
        }
        for entry in section.entries() {
            let entry = entry?;
            let is_known = match (section.name, stage) {
                (_, Some((index, _))) => self.shader_info(index, &entry)?,
                ("Version", _) => version(&entry)?,
                ("ResourceMapping", _) => self.mapping.read(&entry)?,
                _ => self.pipeline_state(&entry)?,
            };
            if !is_known {
                self.notes.push(format!("line {}: unknown key `{}`", entry.line.number, entry.key));
            }
        }
        Ok(())
    }

    fn shader(&mut self, section: &Section<'a>) -> Result<()> {
        let (index, form) = split_stage(section.name).unwrap_or_default();
        let source = match form {
            "Glsl" => Source::Inline(Language::Glsl, section.text()),
            "Hlsl" => Source::Inline(Language::Hlsl, section.text()),
            "Spirv" => Source::Inline(Language::Assembly, section.text()),
            "GlslFile" => Source::File(Language::Glsl, file_name(section)?),
            "HlslFile" => Source::File(Language::Hlsl, file_name(section)?),
            "SpvasmFile" => Source::File(Language::Assembly, file_name(section)?),
            "SpvFile" => Source::Binary(file_name(section)?),
            _ => {
                let (number, name) = (section.header.number, section.name);
                self.notes.push(format!("line {number}: unknown section [{name}]"));
                return Ok(());
            }
        };
        let stage = STAGES[index].0;
        if stage == Stage::Compute && self.graphics.is_some() {
            return Err(section.header.error("a graphics pipeline has no compute shader"));
        }
        match self.shaders[index].source.replace(source) {
            Some(_) => Err(section.header.error(format!("a pipeline has only one {stage} shader"))),
            None => Ok(()),
        }
    }

    fn shader_info(&mut self, index: usize, entry: &Entry<'a>) -> Result<bool> {
        let shader = &mut self.shaders[index];
        if entry.key == "entryPoint" {
            shader.draft.state.entry_point =
                Some(entry.value.to_owned()).filter(|name| !name.is_empty());
            return Ok(true);
        }
        Ok(shader.constants.read(entry)?
            || shader.mapping.read(entry)?
            || self.option(index..index + 1, entry)?)
    }

    fn pipeline_state(&mut self, entry: &Entry<'a>) -> Result<bool> {
        if entry.key == "enableColorExportShader" && entry.boolean()? {
            self.export_shader = Some(*entry);
        }
        let is_taken = self.graphics.as_mut().map_or(Ok(false), |graphics| graphics.read(entry))?;
        Ok(is_taken || self.option(0..STAGES.len(), entry)?)
    }

    /// Gives an option to some of the shaders.
    fn option(&mut self, shaders: Range<usize>, entry: &Entry<'a>) -> Result<bool> {
        let name = entry.key.strip_prefix("options.").unwrap_or(entry.key);
        let (option, mut is_taken) = (Entry { key: name, ..*entry }, false);
        for shader in &mut self.shaders[shaders] {
            is_taken = shader.draft.read(&option)?;
        }
        Ok(is_taken || other_options::review(&option, self.graphics.is_some(), &mut self.ignored)?)
    }

    fn finish(self) -> Result<AnyPipe> {
        let Self { shaders, graphics, mapping, export_shader, ignored, mut notes } = self;
        if let Some(entry) =
            export_shader.filter(|_| graphics.as_ref().is_some_and(graphics::Draft::is_unlinked))
        {
            return Err(
                entry.error("a colour export shader for an unlinked pipeline is not implemented")
            );
        }
        let mut layout = mapping.finish(graphics.is_none(), &mut notes)?;
        if layout.is_none() {
            for shader in &shaders {
                for node in
                    shader.mapping.finish(false, &mut notes)?.into_iter().flat_map(|own| own.root)
                {
                    let root = &mut layout.get_or_insert_default().root;
                    root.extend((!root.contains(&node)).then_some(node));
                }
            }
        }
        let mut finished = Vec::new();
        for ((stage, _), shader) in STAGES.into_iter().zip(shaders) {
            let (specialization, layout) = (shader.constants.finish()?, layout.clone());
            let state = State { specialization, layout, ..shader.draft.finish() };
            finished.extend(shader.source.map(|source| (stage, source, state)));
        }
        if !ignored.is_empty() {
            notes.push(format!("no effect, as they only tune LLPC: {}", ignored.join(", ")));
        }
        match finished.is_empty() {
            true => Err(Error::NoShader),
            false => Ok(AnyPipe {
                shaders: finished,
                graphics: graphics.map(graphics::Draft::finish),
                notes,
            }),
        }
    }
}

fn version(entry: &Entry<'_>) -> Result<bool> {
    if entry.key == "version" && entry.number()? > NEWEST_VERSION {
        return Err(entry.error(format!("the newest known version is {NEWEST_VERSION}")));
    }
    Ok(entry.key == "version")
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
