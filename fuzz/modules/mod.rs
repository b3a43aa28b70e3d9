//! Compiles the inputs of the `spirv` fuzz target, and judges what the compiler makes of them.

mod mutate;

pub use mutate::mutate;

use llpc::{ComputePipeline, Error, GraphicsPipeline, Target, amdgpu, cpu, nvptx};

const HEADER_WORDS: usize = 5;

/// The header's last word, which SPIR-V leaves unused. Here it picks the target and the options.
const CHOICES: usize = 4;

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

/// SPIR-V's numbers for `OpEntryPoint` and for two execution models.
const ENTRY_POINT: u32 = 15;
const VERTEX: u32 = 0;
const FRAGMENT: u32 = 4;

fn first_model(bytes: &[u8]) -> Option<u32> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    let mut instructions = split(words.get(HEADER_WORDS..)?).into_iter();
    instructions.find(|it| it[0] & 0xffff == ENTRY_POINT)?.get(1).copied()
}

/// An input may be a vertex shader followed by a fragment shader. Otherwise the second part is empty.
fn split_pair(bytes: &[u8]) -> (&[u8], &[u8]) {
    let second = bytes.chunks(4).skip(1).position(|word| word == MAGIC);
    bytes.split_at(second.map_or(bytes.len(), |word| 4 * (word + 1)))
}

/// Compiles a pair, or a shader alone in the stage of its module's first entry point.
pub fn compile(shader: ComputePipeline<'_>) -> Result<(), Error> {
    let mut pipeline = GraphicsPipeline::new(shader.target.clone());
    let choices = shader.spirv.get(4 * CHOICES + 1).copied().unwrap_or(0);
    let (state, chosen) = (&mut pipeline.state, |bit: u8| choices >> bit & 1 != 0);
    (state.linked, state.multiview) = (shader.options.robust_buffer_access, chosen(0));
    (state.samples, state.sample_shading) = (if chosen(1) { 4 } else { 1 }, chosen(2));
    (state.alpha_to_coverage, state.provoking_last) = (chosen(3), chosen(4));
    let (first, second) = split_pair(shader.spirv);
    let stage = |spirv| Some(ComputePipeline { spirv, ..shader.clone() }.into());
    match first_model(first) {
        Some(VERTEX) if second.is_empty() => pipeline.vertex = stage(first),
        Some(VERTEX) => (pipeline.vertex, pipeline.fragment) = (stage(first), stage(second)),
        Some(FRAGMENT) => pipeline.fragment = stage(first),
        _ => return llpc::compile(&shader).map(drop),
    }
    llpc::compile_graphics(&pipeline).map(drop)
}

/// Compiles `bytes`. Refusing them is fine, unless the compiler blames itself.
pub fn check(bytes: &[u8]) -> Result<bool, Error> {
    let choices = bytes.get(4 * CHOICES).copied().unwrap_or(0);
    let is_graphics = matches!(first_model(bytes), Some(VERTEX | FRAGMENT));
    let gpu = |name: &str| {
        Target::Amdgpu(amdgpu::Settings { gpu: name.parse().unwrap(), ..Default::default() })
    };
    let target = match choices % 4 {
        0 => Target::Amdgpu(amdgpu::Settings::default()),
        1 if is_graphics => gpu("gfx1100"),
        2 if is_graphics => gpu("gfx1201"),
        1 => Target::Nvptx(nvptx::Settings { sm: 90 }),
        2 => Target::Cpu(cpu::Settings::host()),
        _ => Target::Spirv,
    };
    let mut pipeline = ComputePipeline::new(bytes, target);
    pipeline.options.verify = true;
    pipeline.options.robust_buffer_access = choices & 4 != 0;
    pipeline.options.disjoint_resources = choices & 8 != 0;
    pipeline.options.line_tables = choices & 8 != 0;
    match compile(pipeline) {
        Err(error @ Error::Internal { .. }) => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}

fn split(mut words: &[u32]) -> Vec<Vec<u32>> {
    let mut instructions = Vec::new();
    while let Some(first) = words.first() {
        let (instruction, rest) = words.split_at((*first as usize >> 16).clamp(1, words.len()));
        instructions.push(instruction.to_vec());
        words = rest;
    }
    instructions
}
