//! From the inputs on the command line to jobs, each with an output of its own.

use crate::failure::Failure;
use crate::flags::{Flags, Language};
use crate::output::{self, Destination};
use clap::ValueEnum;
use llpc::amdgpu::Gpu;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const OTHER_STAGES: [&str; 13] = [
    "vert", "tesc", "tese", "geom", "frag", "task", "mesh", "rgen", "rint", "rahit", "rchit",
    "rmiss", "rcall",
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
        let of_suffix = || Language::from_str(path.extension()?.to_str()?, true).ok();
        Self { language: flags.language.or_else(of_suffix), path, entry_point, name }
    }

    pub fn is_pipe(&self) -> bool {
        self.language == Some(Language::Pipe)
    }

    pub fn has_suffix(&self, suffix: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(suffix))
    }

    /// The graphics or ray tracing stage that the name shows, as `a.vert` and `a.vert.hlsl` do.
    pub fn other_stage(&self) -> Option<&'static str> {
        OTHER_STAGES.into_iter().find(|stage| self.names_stage(stage))
    }

    fn names_stage(&self, stage: &str) -> bool {
        let is_compound = self.has_suffix("glsl") || self.has_suffix("hlsl");
        let inner = self.path.file_stem().and_then(|stem| Path::new(stem).extension());
        self.has_suffix(stage) || is_compound && inner.is_some_and(|inner| inner == stage)
    }

    /// A plain `.glsl` file in a folder is taken for a header.
    fn is_shader(&self) -> bool {
        ["spv", "spvasm", "hlsl", "pipe"].iter().any(|suffix| self.has_suffix(suffix))
            || self.names_stage("comp")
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
    let job = |input| Job { outputs: outputs(flags, &input, is_batch), input };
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
    let other_stage = inputs.iter().find(|input| input.other_stage().is_some());
    match (inputs.len(), other_stage) {
        (0, _) if is_batch => Err(Failure::Usage("the folders hold no shaders".into())),
        (0, _) => Err(Failure::Usage("no input file; -help shows examples".into())),
        (1, _) => Ok(()),
        _ if flags.depfile.is_some() => {
            Err(Failure::Usage("-depfile takes one input; -MD writes one for each output".into()))
        }
        (count, _) if is_batch || pipes == count => Ok(()),
        _ if pipes > 0 => Err(Failure::Usage("Mixing .pipe and shader inputs needs -batch".into())),
        (_, Some(input)) => {
            Err(Failure::NotCompute(format!("{} is for another stage", input.path.display())))
        }
        (_, None) => Err(Failure::Invalid(
            "Duplicate shader stage: shader files form one pipeline, and only a compute pipeline \
             of one shader is supported; -batch compiles each file on its own"
                .into(),
        )),
    }
}

/// With several GPUs, the name of each comes before the suffix of its file.
fn outputs(flags: &Flags, input: &Input, is_batch: bool) -> Vec<Output> {
    let output = |gpu: Option<Gpu>| {
        let mut destination = destination(flags, input, is_batch);
        if let (Destination::File(path), Some(gpu)) = (&mut destination, gpu) {
            let suffix = path.extension().map(|suffix| format!(".{}", suffix.display()));
            path.set_extension(format!("{gpu}{}", suffix.unwrap_or_default()));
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
