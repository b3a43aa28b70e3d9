//! Finds the samples that a convex polygon covers, and the values that it has there.

use ash::vk;
use std::ops::Range;

/// Corners lie on a grid with this many steps to a pixel.
const GRID: i64 = 256;
/// The products of distances within this range fit their type.
const MAX_COORDINATE: f64 = (1 << 29) as f64;

/// Vulkan's standard positions for 1, 2, 4 and 8 samples, in sixteenths of a pixel.
const PATTERNS: [&[[u8; 2]]; 4] = [
    &[[8, 8]],
    &[[12, 12], [4, 4]],
    &[[6, 2], [14, 6], [2, 10], [10, 14]],
    &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
];

pub const CENTRE: [f64; 2] = [0.5; 2];

/// Where in its pixel a sample lies.
pub fn sample_position(samples: u32, sample: u32) -> [f64; 2] {
    PATTERNS[samples.ilog2() as usize][sample as usize].map(|steps| f64::from(steps) / 16.0)
}

/// The driver's table of offsets from the centre: 16 entries of four floats for each pattern.
pub fn sample_palette() -> Vec<u32> {
    let entry = |index: usize| {
        let steps = PATTERNS[index / 16].get(index % 16).unwrap_or(&[8, 8]);
        let [x, y] = steps.map(|steps| f32::from(steps) / 16.0 - 0.5);
        [x, y, 0.0, 0.0].map(f32::to_bits)
    };
    (0..16 * PATTERNS.len()).flat_map(entry).collect()
}

/// What changes linearly over the screen. The pairs are the weights of vertices 1 and 2.
#[derive(Clone, Copy)]
pub struct Values {
    pub depth: f64,
    pub inverse_w: f64,
    /// Over w.
    pub perspective: [f64; 2],
    pub linear: [f64; 2],
}

impl Values {
    /// Combines each value of the three.
    fn zip(all: [&Self; 3], combine: impl Fn([f64; 3]) -> f64) -> Self {
        Self {
            depth: combine(all.map(|it| it.depth)),
            inverse_w: combine(all.map(|it| it.inverse_w)),
            perspective: [0, 1].map(|at| combine(all.map(|it| it.perspective[at]))),
            linear: [0, 1].map(|at| combine(all.map(|it| it.linear[at]))),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Corner {
    /// In steps of the grid.
    pub at: [i64; 2],
    pub values: Values,
}

impl Corner {
    pub fn snapped(pixels: [f64; 2], values: Values) -> Self {
        let snap = |pixels: f64| {
            (pixels * GRID as f64).clamp(-MAX_COORDINATE, MAX_COORDINATE).round_ties_even() as i64
        };
        Self { at: pixels.map(snap), values }
    }

    pub fn moved(self, pixels: [f64; 2]) -> Self {
        Self::snapped([0, 1].map(|axis| self.pixels()[axis] + pixels[axis]), self.values)
    }

    fn pixels(self) -> [f64; 2] {
        self.at.map(|steps| steps as f64 / GRID as f64)
    }
}

/// The values at one point, and their changes from pixel to pixel.
#[derive(Clone, Copy)]
pub struct Planes {
    origin: [f64; 2],
    start: Values,
    slopes: [Values; 2],
}

impl Planes {
    fn through(corners: [Corner; 3]) -> Self {
        let origin = corners[0].pixels();
        let [[x1, y1], [x2, y2]] =
            [1, 2].map(|at| [0, 1].map(|axis| corners[at].pixels()[axis] - origin[axis]));
        let (area, values) = (x1 * y2 - x2 * y1, corners.each_ref().map(|corner| &corner.values));
        let slopes = [
            Values::zip(values, |[a, b, c]| ((b - a) * y2 - (c - a) * y1) / area),
            Values::zip(values, |[a, b, c]| ((c - a) * x1 - (b - a) * x2) / area),
        ];
        Self { origin, start: corners[0].values, slopes }
    }

    pub fn add_depth(&mut self, bias: f64) {
        self.start.depth += bias;
    }

    /// The values at a position within a pixel.
    pub fn at(&self, pixel: [u32; 2], within: [f64; 2]) -> Values {
        let [x, y] = [0, 1].map(|axis| f64::from(pixel[axis]) + within[axis] - self.origin[axis]);
        let [across, down] = &self.slopes;
        Values::zip([&self.start, across, down], |[start, across, down]| {
            start + across * x + down * y
        })
    }
}

/// Twice the area of a triangle, which is positive if it is clockwise on the screen.
fn area([a, b, c]: [[i64; 2]; 3]) -> i64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

/// Whether a point is within a clockwise triangle. One on an edge is if that is a top or left one.
fn contains([a, b, c]: [[i64; 2]; 3], point: [i64; 2]) -> bool {
    [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| {
        let is_top_or_left = to[1] < from[1] || to[1] == from[1] && to[0] > from[0];
        area([from, to, point]) + i64::from(is_top_or_left) > 0
    })
}

pub struct Polygon {
    /// Clockwise triangles that tile it.
    triangles: Vec<[[i64; 2]; 3]>,
    /// The columns and rows that it may cover.
    bounds: [Range<u32>; 2],
    pub planes: Planes,
    pub is_clockwise: bool,
}

impl Polygon {
    /// `None` if it has no area.
    pub fn new(corners: Vec<Corner>) -> Option<Self> {
        let fan = corners.windows(2).skip(1).map(|pair| [corners[0], pair[0], pair[1]]);
        let points = |triangle: [Corner; 3]| triangle.map(|corner| corner.at);
        let largest = fan.clone().max_by_key(|&triangle| area(points(triangle)).abs())?;
        let sign = Some(area(points(largest)).signum()).filter(|&sign| sign != 0)?;
        // Snapping may have turned a sliver over.
        let triangles = fan.map(points).filter(|&triangle| area(triangle).signum() == sign);
        let triangles = triangles.map(|[a, b, c]| if sign > 0 { [a, b, c] } else { [a, c, b] });
        let bounds = [0, 1].map(|axis| {
            let pixels = corners.iter().map(|corner| (corner.at[axis] / GRID).max(0) as u32);
            pixels.clone().min().unwrap_or(0)..pixels.max().unwrap_or(0) + 1
        });
        let planes = Planes::through(largest);
        Some(Self { triangles: triangles.collect(), bounds, planes, is_clockwise: sign > 0 })
    }

    pub fn depth_slope(&self) -> f64 {
        self.planes.slopes[0].depth.abs().max(self.planes.slopes[1].depth.abs())
    }

    /// Keeps the pixels whose centres are in the viewport.
    pub fn scissor(&mut self, viewport: &vk::Viewport) {
        let sides = [(viewport.x, viewport.width), (viewport.y, viewport.height)];
        for (bounds, (start, size)) in self.bounds.iter_mut().zip(sides) {
            let [a, b] = [start, start + size].map(|edge| (edge - 0.5).ceil() as u32);
            *bounds = bounds.start.max(a.min(b))..bounds.end.min(a.max(b));
        }
    }

    /// The first pixel of each quad that it touches, with the covered samples of the quad's pixels.
    pub fn quads(
        &self,
        extent: [u32; 2],
        samples: u32,
    ) -> impl Iterator<Item = ([u32; 2], [u8; 4])> {
        let bounds =
            [0, 1].map(|axis| self.bounds[axis].start..self.bounds[axis].end.min(extent[axis]));
        let [columns, rows] =
            bounds.each_ref().map(|range| (range.start & !1..range.end).step_by(2));
        let origins = rows.flat_map(move |y| columns.clone().map(move |x| [x, y]));
        let cover = move |origin| {
            let pixels = [0, 1, 2, 3].map(|lane| pixel_of(origin, lane));
            let is_within = |[x, y]: [u32; 2]| bounds[0].contains(&x) && bounds[1].contains(&y);
            (
                origin,
                pixels
                    .map(|pixel| if is_within(pixel) { self.coverage(pixel, samples) } else { 0 }),
            )
        };
        origins.map(cover).filter(|(_, coverage)| *coverage != [0; 4])
    }

    fn coverage(&self, pixel: [u32; 2], samples: u32) -> u8 {
        PATTERNS[samples.ilog2() as usize].iter().rev().fold(0, |mask, steps| {
            let point = [0, 1]
                .map(|axis| i64::from(pixel[axis]) * GRID + i64::from(steps[axis]) * GRID / 16);
            mask << 1 | u8::from(self.triangles.iter().any(|&triangle| contains(triangle, point)))
        })
    }
}

/// The pixel of a lane, given the first of its quad.
pub fn pixel_of([x, y]: [u32; 2], lane: usize) -> [u32; 2] {
    [x + lane as u32 % 2, y + lane as u32 / 2 % 2]
}
