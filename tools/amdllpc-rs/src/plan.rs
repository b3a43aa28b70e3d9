//! From the inputs on the command line to jobs, each with an output of its own.

use crate::failure::Failure;
use crate::flags::{Flags, Language, StageName};
use crate::output::{self, Destination};
use clap::ValueEnum;
use llpc::amdgpu::Gpu;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The suffixes of the stages that we lack, each with the stage's name.
const OTHER_STAGES: [(&str, &str); 5] = [
    ("tesc tese", "tessellation"),
    ("geom", "geometry"),
    ("task", "task"),
    ("mesh", "mesh"),
    ("rgen rint rahit rchit rmiss rcall", "ray tracing"),
];

pub struct Plan {
    pub jobs: Vec<Job>,
    /// Whether the jobs are a batch, which runs on all cores and is summed up.
    pub is_batch: bool,
    /// The real paths of all inputs, which no output may replace.
    pub inputs: HashSet<PathBuf>,
}

pub struct Job {
    pub input: Input,
    /// The files with the other stages of its pipeline.
    pub partners: Vec<Input>,
    pub outputs: Vec<Output>,
}

pub struct Output {
    /// Which GPU it is for, if there are several.
    pub gpu: Option<Gpu>,
    pub destination: Destination,
}

pub struct Input {
    pub path: PathBuf,
    pub entry_point: Option<String>,
    /// The one that a flag forces, or else the one that the suffix names.
    pub language: Option<Language>,
    /// The path that the output has within a batch's folder, less its suffix.
    name: PathBuf,
}

impl Input {
    fn new(path: PathBuf, entry_point: Option<String>, name: PathBuf, flags: &Flags) -> Self {
        let of_suffix = || {
            let suffix = path.extension()?.to_str()?;
            Language::from_str(suffix, true)
                .or(StageName::from_str(suffix, true).map(|_| Language::Glsl))
                .ok()
        };
        Self { language: flags.language.or_else(of_suffix), path, entry_point, name }
    }

    pub fn is_pipe(&self) -> bool {
        self.language == Some(Language::Pipe)
    }

    pub fn has_suffix(&self, suffix: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(suffix))
    }

    /// The stage that the name shows, as `a.vert` and `a.vert.hlsl` do.
    pub fn stage(&self) -> Option<StageName> {
        StageName::from_str(&llpc_source::stage_suffix(&self.path)?, true).ok()
    }

    /// The same for a stage that we lack.
    pub fn other_stage(&self) -> Option<&'static str> {
        let own = llpc_source::stage_suffix(&self.path)?;
        let found =
            OTHER_STAGES.iter().find(|(suffixes, _)| suffixes.split(' ').any(|it| it == own));
        found.map(|&(_, name)| name)
    }

    /// A plain `.glsl` file in a folder is taken for a header.
    fn is_shader(&self) -> bool {
        ["spv", "spvasm", "hlsl", "pipe"].iter().any(|suffix| self.has_suffix(suffix))
            || self.stage().is_some()
            || self.other_stage().is_some()
    }
}

pub fn plan(flags: &Flags) -> Result<Plan, Failure> {
    let given =
        flags.inputs.iter().map(|word| split_entry(word, flags)).collect::<Result<Vec<_>, _>>()?;
    let is_batch = flags.batch || given.iter().any(|input| input.path.is_dir());
    let mut inputs = Vec::new();
    for input in given {
        match input.path.is_dir() {
            true => inputs.extend(shaders_in(&input, flags)?),
            false => inputs.push(input),
        }
    }
    check_combination(flags, &inputs, is_batch)?;
    let real_paths = inputs.iter().filter_map(|input| input.path.canonicalize().ok()).collect();
    let is_one_pipeline = !is_batch && !inputs[0].is_pipe();
    let mut partners = if is_one_pipeline { inputs.split_off(1) } else { Vec::new() };
    let job = |input| Job {
        outputs: outputs(flags, &input, is_batch),
        input,
        partners: std::mem::take(&mut partners),
    };
    let jobs: Vec<_> = inputs.into_iter().map(job).collect();
    check_outputs_differ(&jobs)?;
    Ok(Plan { jobs, is_batch, inputs: real_paths })
}

/// Splits `file,entry` at its last comma, unless the whole of it names a file.
fn split_entry(word: &OsStr, flags: &Flags) -> Result<Input, Failure> {
    let usage = |text: &str| Err(Failure::Usage(format!("{text}: {}", word.display())));
    let bytes = word.as_bytes();
    let comma = bytes.iter().rposition(|&byte| byte == b',').filter(|_| !Path::new(word).exists());
    let (file, entry) = comma.map_or((bytes, None), |at| (&bytes[..at], Some(&bytes[at + 1..])));
    match entry {
        Some([]) => return usage("Expected entry point name after ','"),
        Some(_) if file.is_empty() => return usage("File name missing before ','"),
        Some(_) if file.contains(&b'*') || file.contains(&b'?') => {
            return usage("Can't use wildcards as well as entrypoint");
        }
        _ => {}
    }
    let path = PathBuf::from(OsStr::from_bytes(file));
    let entry_point = entry.map(|name| String::from_utf8_lossy(name).into_owned());
    let name = path.file_name().unwrap_or_default().into();
    Ok(Input::new(path, entry_point, name, flags))
}

fn shaders_in(folder: &Input, flags: &Flags) -> Result<Vec<Input>, Failure> {
    let earlier_output = format!(".{}", flags.output_suffix());
    let mut shaders = Vec::new();
    for entry in walkdir::WalkDir::new(&folder.path).sort_by_file_name() {
        let path = entry.map_err(|cause| Failure::cannot("read", &folder.path, cause))?.into_path();
        let is_output = path.as_os_str().as_bytes().ends_with(earlier_output.as_bytes());
        let name = path.strip_prefix(&folder.path).unwrap_or(&path).to_owned();
        let input = Input::new(path, folder.entry_point.clone(), name, flags);
        if input.is_shader() && !is_output && !input.path.is_dir() {
            shaders.push(input);
        }
    }
    Ok(shaders)
}

fn check_combination(flags: &Flags, inputs: &[Input], is_batch: bool) -> Result<(), Failure> {
    let pipes = inputs.iter().filter(|input| input.is_pipe()).count();
    let usage = |text: &str| Err(Failure::Usage(text.into()));
    match inputs.len() {
        0 if is_batch => usage("the folders hold no shaders"),
        0 => usage("no input file; -help shows examples"),
        1 => Ok(()),
        _ if flags.depfile.is_some() && (is_batch || pipes > 0) => {
            usage("-depfile takes one pipeline; -MD writes one for each output")
        }
        count if !is_batch && (1..count).contains(&pipes) => {
            usage("Mixing .pipe and shader inputs needs -batch")
        }
        _ => Ok(()),
    }
}

/// The path with `part` before its suffix.
pub fn with_infix(path: &Path, part: impl std::fmt::Display) -> PathBuf {
    let suffix = path.extension().map(|suffix| format!(".{}", suffix.display()));
    path.with_extension(format!("{part}{}", suffix.unwrap_or_default()))
}

/// With several GPUs, the name of each comes before the suffix of its file.
fn outputs(flags: &Flags, input: &Input, is_batch: bool) -> Vec<Output> {
    let output = |gpu: Option<Gpu>| {
        let mut destination = destination(flags, input, is_batch);
        if let (Destination::File(path), Some(gpu)) = (&mut destination, gpu) {
            *path = with_infix(path, gpu);
        }
        Output { gpu, destination }
    };
    flags.gpus().into_iter().map(output).collect()
}

fn destination(flags: &Flags, input: &Input, is_batch: bool) -> Destination {
    let suffix = flags.output_suffix();
    match flags.output.as_deref() {
        _ if flags.writes_to_stdout() => Destination::Stdout,
        Some(path) if output::is_device(path) => Destination::Device(path.to_owned()),
        // The input's own suffix stays, as `a.comp` and `a.spv` often lie side by side.
        folder if is_batch => {
            let mut name = input.name.clone().into_os_string();
            if let Some(entry) = &input.entry_point {
                name.push(format!(".{}", entry.replace('/', "_")));
            }
            name.push(format!(".{suffix}"));
            Destination::File(folder.unwrap_or(Path::new("")).join(name))
        }
        Some(folder) if folder.is_dir() => {
            Destination::File(folder.join(input.name.with_extension(suffix)))
        }
        Some(path) => Destination::File(path.to_owned()),
        None => Destination::File(input.name.with_extension(suffix)),
    }
}

fn check_outputs_differ(jobs: &[Job]) -> Result<(), Failure> {
    let mut seen = HashSet::new();
    let outputs = jobs.iter().flat_map(|job| &job.outputs);
    let repeated =
        outputs.filter_map(|output| output.destination.file()).find(|path| !seen.insert(*path));
    repeated.map_or(Ok(()), |path| {
        Err(Failure::Usage(format!("two outputs would both be written to {}", path.display())))
    })
}
