//! Compile time and memory for a generated shader, and for one ten times as long.

use crate::kernel::Kernel;
use crate::report::{Baseline, Comparison, Report};
use crate::timing::Time;
use crate::worker::{Driver, Task};
use anyhow::{Context, Result};
use clap::ValueEnum;
use llpc::{ComputePipeline, Target, amdgpu, cpu, nvptx};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The targets to compile for
    #[arg(long, value_delimiter = ',', default_value = "amdgpu,nvptx,cpu")]
    targets: Vec<BackEnd>,
    /// The steps in the shorter shader of each pair
    #[arg(long, default_value_t = 30)]
    steps: u32,
    /// Shaders whose peak memory to report too
    shaders: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, ValueEnum, Serialize, Deserialize)]
pub enum BackEnd {
    Amdgpu,
    Nvptx,
    Cpu,
}

/// What one compilation takes.
#[derive(Serialize, Deserialize)]
pub struct Cost {
    milliseconds: f64,
    /// The most that the whole process held in memory.
    peak_megabytes: f64,
    /// The same, less what it held after compiling an empty shader.
    added_megabytes: f64,
}

/// A way in which a shader can be long.
struct Shape {
    name: &'static str,
    /// `#` stands for the step's number.
    step: &'static str,
    /// What stands before all steps, and after them.
    around: [&'static str; 2],
}

const fn steps(name: &'static str, step: &'static str) -> Shape {
    Shape { name, step, around: [""; 2] }
}

const SHAPES: [Shape; 8] = [
    steps("arithmetic", "x = fma(x, y, vec4(#.5)); y = max(y.yzwx * x, data[i + #]);"),
    steps("branches", "if (x.x > y.y + #.0) { x = x * y + data[i + #]; } else { y = y.wxyz - x; }"),
    steps("loops", "for (uint k = 0; k < count + #; k++) { x += y * data[i + k]; } y = x.yzwx;"),
    steps("barriers", "tile[i % 64] = x; barrier(); x = x * y + tile[(i + #) % 64]; barrier();"),
    steps("returns", "x.x = x.x * y.y + data[i + #].x; if (x.x == #.0) { data[i] = y; return; }"),
    steps("calls", "x.x += escape(x.xy * 0.#1, y.zw);"),
    steps("samples", "x += textureLod(image, y.xy + 0.#1, 0.0);"),
    Shape {
        name: "cases",
        step: "case #: x.x = y.y * #.5 + x.z; if (x.x > y.x) y.w += data[i + #].x; break;",
        around: ["for (uint k = 0; k < count; k++) switch (uint(data[i + k].x)) {", "}"],
    },
];

fn generate(&Shape { step, around: [before, after], .. }: &Shape, steps: u32) -> Result<Kernel> {
    let body: String = (0..steps).map(|n| step.replace('#', &n.to_string()) + "\n").collect();
    let source = format!(
        "#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Data {{ vec4 data[]; }};
        layout(push_constant) uniform Params {{ uint count; }};
        shared vec4 tile[64];
        layout(binding = 1) uniform sampler2D image;
        float escape(vec2 z, vec2 c) {{
            for (uint k = 0; k < count && dot(z, z) < 4.0; k++) {{
                z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
            }}
            return z.x < 0.0 ? sin(z.y) : length(z);
        }}
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            vec4 x = data[i], y = data[i + count];
            {before} {body} {after}
            data[i] = x + y;
        }}"
    );
    Ok(Kernel { fragment: None, path: PathBuf::new(), spirv: llpc_source::glsl(&source)? })
}

pub fn measure(arguments: &Arguments, runs: u32) -> Result<Report> {
    let lengths = [arguments.steps, arguments.steps * 10];
    let columns = lengths.map(|steps| format!("{steps} steps"));
    let table = |name, title| Comparison::new(name, title, columns.clone(), Baseline::FirstPeer);
    let mut time = table("growth-time", "Compile time, ms of CPU time");
    let mut memory = table("growth-memory", "Memory beyond that for an empty shader, MB");
    let ask = |back_end, kernel: &Kernel| {
        Driver::default().ask::<Cost>(Task::Compile(back_end), kernel, runs)
    };
    let name = |back_end: &BackEnd| format!("{back_end:?}").to_lowercase();
    let mut report = Report::default();
    for shape in &SHAPES {
        let pair = [generate(shape, lengths[0])?, generate(shape, lengths[1])?];
        for back_end in &arguments.targets {
            let row = format!("{}, {}", shape.name, name(back_end));
            let costs = report.accept(&row, &time, pair.iter().map(|k| ask(*back_end, k)));
            time.add(row.clone(), &costs, |cost| cost.milliseconds);
            memory.add(row, &costs, |cost| cost.added_megabytes);
        }
    }
    let targets = arguments.targets.iter().map(name);
    let mut peak = Comparison::new("peak-memory", "Peak memory, MB", targets, Baseline::None);
    for path in &arguments.shaders {
        let kernel = Kernel::load(path.clone())?;
        let outcomes = arguments.targets.iter().map(|&back_end| ask(back_end, &kernel));
        let costs = report.accept(&kernel.name(), &peak, outcomes);
        peak.add(kernel.name(), &costs, |cost| cost.peak_megabytes);
    }
    report.comparisons.extend([time, memory, peak]);
    Ok(report)
}

/// Runs in a worker, whose peak memory no other shader has raised.
pub fn compile(kernel: &Kernel, runs: u32, back_end: BackEnd) -> Result<Cost> {
    let target = match back_end {
        BackEnd::Amdgpu => {
            Target::Amdgpu(amdgpu::Settings { gpu: "gfx1100".parse()?, ..Default::default() })
        }
        BackEnd::Nvptx => Target::Nvptx(nvptx::Settings { sm: 90 }),
        BackEnd::Cpu => Target::Cpu(cpu::Settings::host()),
    };
    let compile = |spirv| Ok(llpc::compile(&ComputePipeline::new(spirv, target.clone()))?);
    let empty = generate(&SHAPES[0], 0)?;
    compile(&empty.spirv)?;
    let before = peak_megabytes()?;
    let time = Time::median(runs, |_| Ok(Time::of(|| compile(&kernel.spirv))?.0))?;
    let peak = peak_megabytes()?;
    Ok(Cost { milliseconds: time.cpu, peak_megabytes: peak, added_megabytes: peak - before })
}

fn peak_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(line.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
}
