//! Compilations that the caller may give up on.

use super::{
    CompiledGraphics, ComputePipeline, GraphicsPipeline, GraphicsShader, compile, compile_graphics,
    finish, warm_up,
};
use crate::Result;
use crate::backend::{Target, amdgpu, cpu, nvptx};
use crate::model::Compiled;
use crate::stop::{self, Stop};
use std::sync::Once;

/// [`compile`], which returns an error within milliseconds when `stop` says so.
///
/// ```
/// use llpc::{Canceller, ComputePipeline, Error, Stop, Target};
/// use std::time::Duration;
///
/// # let spirv = llpc_source::glsl("#version 450\nvoid main() {}")?;
/// let pipeline = ComputePipeline::new(&spirv, Target::Spirv);
/// let canceller = Canceller::new();
/// let stop = Stop::new().after(Duration::from_secs(600)).on(&canceller);
/// assert!(llpc::compile_until(&pipeline, &stop).is_ok());
///
/// canceller.cancel();
/// assert_eq!(llpc::compile_until(&pipeline, &stop).err(), Some(Error::Cancelled));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The work is done on a second thread, which may need a little longer to stop. A process that
/// exits waits for it.
pub fn compile_until(pipeline: &ComputePipeline<'_>, stop: &Stop) -> Result<Compiled> {
    run_compute(pipeline, stop, compile)
}

/// [`finish`], stopped as [`compile_until`] is.
pub fn finish_until(
    pipeline: &ComputePipeline<'_>,
    started: &Compiled,
    stop: &Stop,
) -> Result<Compiled> {
    let started = started.clone();
    run_compute(pipeline, stop, move |pipeline| finish(pipeline, &started))
}

/// [`compile_graphics`], stopped as [`compile_until`] is.
pub fn compile_graphics_until(
    pipeline: &GraphicsPipeline<'_>,
    stop: &Stop,
) -> Result<CompiledGraphics> {
    if stop.is_never() {
        return compile_graphics(pipeline);
    }
    let GraphicsPipeline { vertex, fragment, state, layout, target, options } = pipeline.clone();
    let shaders = [vertex, fragment].map(|shader| {
        let GraphicsShader { spirv, entry_point, specialization, target, options } = shader?;
        let rest = GraphicsShader { specialization, target, options, ..GraphicsShader::new(&[]) };
        Some((spirv.to_vec(), entry_point.map(str::to_owned), rest))
    });
    prepare_exit(&target);
    stop.run(move || {
        let [vertex, fragment] = shaders.each_ref().map(|shader| {
            let (spirv, name, rest) = shader.as_ref()?;
            Some(GraphicsShader { spirv, entry_point: name.as_deref(), ..rest.clone() })
        });
        compile_graphics(&GraphicsPipeline { vertex, fragment, state, layout, target, options })
    })
}

fn run_compute(
    pipeline: &ComputePipeline<'_>,
    stop: &Stop,
    work: impl FnOnce(&ComputePipeline<'_>) -> Result<Compiled> + Send + 'static,
) -> Result<Compiled> {
    if stop.is_never() {
        return work(pipeline);
    }
    let ComputePipeline { spirv, entry_point, specialization, layout, target, options } =
        pipeline.clone();
    let (module, name) = (spirv.to_vec(), entry_point.map(str::to_owned));
    prepare_exit(&target);
    stop.run(move || {
        let (spirv, entry_point) = (&module, name.as_deref());
        work(&ComputePipeline { spirv, entry_point, specialization, layout, target, options })
    })
}

/// LLVM builds some tables when it first needs them, and `exit` frees the newest first. So they are
/// built before the wait that must outlast their use is arranged.
fn prepare_exit(target: &Target) {
    static ONCE: [Once; 4] = [const { Once::new() }; 4];
    let (kind, sample) = match target {
        Target::Amdgpu(_) => (0, Target::Amdgpu(amdgpu::Settings::default())),
        Target::Nvptx(_) => (1, Target::Nvptx(nvptx::Settings { sm: 90 })),
        Target::Cpu(_) => (2, Target::Cpu(cpu::Settings { isa: cpu::Isa::Avx2 })),
        Target::Spirv => (3, Target::Spirv),
    };
    ONCE[kind].call_once(|| {
        // What keeps this from working, the compilation itself reports.
        _ = warm_up(&sample);
        stop::wait_at_exit();
    });
}
