//! The parts of a script that draw with a fragment shader.

use super::{Case, listed};
use crate::fuzz::program::{Fragment, Input, Interpolation, Type, VERTEX_W, VIEWPORT};

/// Pixels in one expectation.
const PIXELS_PER_LINE: usize = 4;

fn format(ty: Type) -> String {
    let channels = &"R32G32B32A32"[..3 * ty.length];
    format!("{channels}_{}", if ty.is_float() { "SFLOAT" } else { "UINT" })
}

fn vertex_buffer(location: usize, ty: Type, values: impl Iterator<Item = f64>) -> String {
    let values: Vec<_> = values.map(|value| value.to_string()).collect();
    format!("BUFFER vertices{location} FORMAT {} DATA {} END", format(ty), values.join(" "))
}

/// What the vertex at `place` gives for one component of `input`.
fn given(input: &Input, component: usize, vertex: usize, place: [f32; 2]) -> f64 {
    let plane = input.at(component, place.map(|pixels| pixels - 0.5));
    match input.interpolation {
        Interpolation::Flat => input.at(component, [0.0; 2]) + vertex as f64,
        Interpolation::Linear => plane,
        Interpolation::Perspective => plane * f64::from(VERTEX_W[vertex]),
    }
}

/// The vertex buffers and the targets.
pub fn declarations(fragment: &Fragment) -> Vec<String> {
    let vertices = fragment.vertices();
    let positions = vertices.iter().zip(VERTEX_W).flat_map(|(place, w)| {
        let [x, y] = place.map(|pixels| 2.0 * pixels / VIEWPORT as f32 - 1.0);
        [x * w, y * w, 0.0, w].map(f64::from)
    });
    let mut lines = vec![vertex_buffer(0, crate::fuzz::program::FLOAT.with_length(4), positions)];
    for (location, input) in (1..).zip(&fragment.inputs) {
        let values = (0..3).flat_map(|vertex| {
            (0..input.ty.length).map(move |at| given(input, at, vertex, vertices[vertex]))
        });
        lines.push(vertex_buffer(location, input.ty, values));
    }
    let outputs = fragment.outputs.iter().enumerate();
    lines.extend(outputs.map(|(at, &ty)| format!("BUFFER colour{at} FORMAT {}", format(ty))));
    lines
}

impl Case {
    /// The start of the pipeline.
    pub(super) fn graphics_pipeline(&self, fragment: &Fragment) -> Vec<String> {
        let [width, height, _] = self.program.workgroup;
        let start = format!(
            "\nPIPELINE graphics pipeline\n  ATTACH vertex_shader\n  ATTACH shader\n  \
             FRAMEBUFFER_SIZE {width} {height}\n  VIEWPORT 0 0 SIZE {VIEWPORT} {VIEWPORT}"
        );
        let inputs = (0..=fragment.inputs.len())
            .map(|at| format!("  VERTEX_DATA vertices{at} LOCATION {at}"));
        let outputs = (0..fragment.outputs.len())
            .map(|at| format!("  BIND BUFFER colour{at} AS color LOCATION {at}"));
        [start].into_iter().chain(inputs).chain(outputs).collect()
    }

    pub(super) fn colour_expectations(&self, fragment: &Fragment) -> Vec<String> {
        let mut lines = Vec::new();
        for (location, (ty, pixels)) in
            fragment.outputs.iter().zip(&self.results.colours).enumerate()
        {
            let runs = pixels.chunk_by(|one, next| one.is_some() == next.is_some());
            let mut offset = 0;
            for run in runs.flat_map(|run| run.chunks(PIXELS_PER_LINE)) {
                let known = run.iter().flatten().flat_map(|colour| &colour[..ty.length]);
                let words: Vec<_> = known.map(|&word| word as u32).collect();
                if !words.is_empty() {
                    lines.push(format!(
                        "EXPECT colour{location} IDX {offset} EQ {}",
                        listed(&words)
                    ));
                }
                offset += 4 * ty.length * run.len();
            }
        }
        lines
    }
}
