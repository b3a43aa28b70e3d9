//! What a program has as a fragment shader.
//!
//! Its one workgroup is then a target of that size, and its invocation ids are a pixel's position.
//! One triangle is drawn, with a right angle in the target's first corner.

use super::Type;

/// The width and height of the viewport. It holds the whole triangle, so that none is clipped.
pub const VIEWPORT: u32 = 64;

/// A device may run helpers for a whole square of this many pixels a side, as lavapipe does.
pub const BLOCK: u32 = 4;

/// The clip coordinate w of each vertex.
pub const VERTEX_W: [f32; 3] = [1.0, 1.25, 0.75];

#[derive(Debug, Clone)]
pub struct Fragment {
    /// The triangle covers the pixels whose x and y sum to less than this.
    pub reach: u32,
    pub inputs: Vec<Input>,
    /// The words of the colour at each location.
    pub outputs: Vec<Type>,
    /// Whether it may write buffers and images too.
    pub writes_memory: bool,
}

impl Fragment {
    /// Where the vertices lie, in pixels. No edge meets the centre of a pixel.
    pub fn vertices(&self) -> [[f32; 2]; 3] {
        let side = self.reach as f32 + 0.5;
        [[0.0, 0.0], [side, 0.0], [0.0, side]]
    }

    pub fn covers(&self, x: u32, y: u32) -> bool {
        x + y < self.reach
    }
}

/// A varying. The shader rounds an interpolated one to the whole number that it should be.
#[derive(Debug, Clone)]
pub struct Input {
    pub ty: Type,
    pub location: u32,
    pub component: u32,
    pub interpolation: Interpolation,
    /// For each component: its value at the first pixel, and its steps along x and y.
    pub planes: [[i32; 3]; 4],
}

impl Input {
    /// A component at the centre of a pixel, which need not be a whole one.
    pub fn at(&self, component: usize, [x, y]: [f32; 2]) -> f64 {
        let [first, across, down] = self.planes[component].map(f64::from);
        first + across * f64::from(x) + down * f64::from(y)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    /// The value of the first pixel everywhere. Only the first vertex has it.
    Flat,
    Linear,
    /// The vertices give it times their w, and the shader multiplies by `FragCoord.w`.
    Perspective,
}
