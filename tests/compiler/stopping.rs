//! Cancelling a compilation, and limiting its time.

use crate::support::{glsl, glsl_for, pipeline, targets};
use llpc::{
    Canceller, ComputePipeline, Emit, Error, GraphicsPipeline, GraphicsShader, Stop, Target,
};
use std::time::Duration;

const AMPLE: Duration = Duration::from_secs(3600);

fn statements(count: usize) -> Vec<u8> {
    let body = "a[int(a[0])] = sin(a[1]);".repeat(count);
    glsl(&format!("layout(binding = 0) buffer Data {{ float a[]; }}; void main() {{ {body} }}"))
}

#[test]
fn a_stop_that_never_comes_changes_nothing() {
    let (spirv, stop) = (statements(3), Stop::new().after(AMPLE).on(&Canceller::new()));
    for target in targets() {
        let mut pipeline = ComputePipeline::new(&spirv, target);
        pipeline.entry_point = Some("main");
        let expected = llpc::compile(&pipeline).unwrap().code;
        assert!(llpc::compile_until(&pipeline, &stop).unwrap().code == expected);
        if matches!(pipeline.target, Target::Nvptx(_)) {
            let mut first = pipeline.clone();
            first.options.emit = Emit::LlvmBitcode;
            let started = llpc::compile(&first).unwrap();
            let expected = llpc::finish(&pipeline, &started).unwrap().code;
            assert!(llpc::finish_until(&pipeline, &started, &stop).unwrap().code == expected);
        }
        pipeline.entry_point = Some("missing");
        assert_eq!(llpc::compile_until(&pipeline, &stop).err(), llpc::compile(&pipeline).err());
    }
}

#[test]
fn graphics_pipelines_stop_too() {
    let spirv =
        glsl_for(llpc::Stage::Vertex, "void main() { gl_Position = vec4(gl_VertexIndex); }");
    let mut graphics = GraphicsPipeline::new(pipeline(&[]).target);
    graphics.vertex = Some(GraphicsShader::new(&spirv));
    let within = |limit| llpc::compile_graphics_until(&graphics, &Stop::new().after(limit));
    assert_eq!(within(Duration::ZERO).err(), Some(Error::TimedOut));
    assert!(within(Duration::MAX).unwrap().code == within(AMPLE).unwrap().code);
}

#[test]
fn another_thread_cancels() {
    let (spirv, canceller) = (statements(4000), Canceller::new());
    let stop = Stop::new().on(&canceller);
    std::thread::scope(|scope| {
        let compiling = scope.spawn(|| llpc::compile_until(&pipeline(&spirv), &stop).err());
        std::thread::sleep(Duration::from_millis(20));
        canceller.cancel();
        assert_eq!(compiling.join().unwrap(), Some(Error::Cancelled));
    });
}

#[test]
fn later_compilations_are_right_wherever_one_was_stopped() {
    let spirv = statements(40);
    for target in targets() {
        let pipeline = ComputePipeline::new(&spirv, target);
        let within = |limit| llpc::compile_until(&pipeline, &Stop::new().after(limit));
        let expected = within(AMPLE).unwrap().code;
        // The limit grows until it is enough, so it falls into each phase on the way.
        let mut limit = Duration::from_micros(50);
        let compiled = loop {
            match within(limit) {
                Err(Error::TimedOut) => limit = limit * 3 / 2,
                outcome => break outcome.unwrap(),
            }
        };
        assert!(compiled.code == expected && within(AMPLE).unwrap().code == expected);
    }
}
