//! Clips a primitive, puts it on the screen, and makes polygons of it. Points become squares, and
//! lines parallelograms.

use super::State;
use super::raster::{Corner, Polygon, Values};
use super::vertex::Vertex;
use ash::vk;
use std::rc::Rc;

/// A filled triangle is cut only this many viewports out, and else scissored.
const GUARD_BAND: f64 = 64.0;

/// What the metadata says of clipping.
pub struct Clipping {
    /// The distances that clip.
    pub clip: [bool; 8],
    /// Those that drop a primitive if they are negative at all of its vertices.
    pub cull: [bool; 8],
    pub discards_all: bool,
}

/// A primitive on the screen.
pub struct Placed {
    pub polygons: Vec<Polygon>,
    pub faces_front: bool,
}

/// A point of a primitive, as the weights of its vertices.
type Weights = [f64; 3];

fn at_vertices(vertices: &[Rc<Vertex>], value: impl Fn(&Vertex) -> f64) -> [f64; 3] {
    [0, 1, 2].map(|index| vertices.get(index).map_or(0.0, |vertex| value(vertex)))
}

fn mix(weights: Weights, values: [f64; 3]) -> f64 {
    weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2]
}

/// The part of a convex outline in which a distance, given at the vertices, is not negative.
fn cut(outline: Vec<Weights>, distances: [f64; 3]) -> Vec<Weights> {
    let mut kept = Vec::new();
    for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let (start, end) = (mix(from, distances), mix(to, distances));
        kept.extend((start >= 0.0).then_some(from));
        if start * end < 0.0 {
            kept.push([0, 1, 2].map(|at| (from[at] * end - to[at] * start) / (end - start)));
        }
    }
    kept
}

fn visible_outline(vertices: &[Rc<Vertex>], clipping: &Clipping, state: &State) -> Vec<Weights> {
    let is_filled =
        vertices.len() == 3 && state.rasterization.polygon_mode == vk::PolygonMode::FILL;
    let reach = if is_filled { GUARD_BAND } else { 1.0 };
    // Each is an axis, its factor, and that of w.
    let sides = [(0, 1.0, reach), (0, -1.0, reach), (1, 1.0, reach), (1, -1.0, reach)];
    let ends = [(2, 1.0, 0.0), (2, -1.0, 1.0)];
    let ends = ends.into_iter().filter(|_| state.rasterization.depth_clamp_enable == vk::FALSE);
    let volume = sides.into_iter().chain(ends).map(|(axis, sign, reach)| {
        at_vertices(vertices, |it| {
            sign * f64::from(it.position[axis]) + reach * f64::from(it.position[3])
        })
    });
    let own = (0..8).filter(|&index| clipping.clip[index]);
    let own = own.map(|index| at_vertices(vertices, |vertex| vertex.distances[index].into()));
    let whole = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    volume.chain(own).fold(whole[..vertices.len()].to_vec(), cut)
}

/// `None` for the eye itself, which has no place on the screen.
fn project(weights: Weights, vertices: &[Rc<Vertex>], viewport: &vk::Viewport) -> Option<Corner> {
    let clip =
        [0, 1, 2, 3].map(|axis| at_vertices(vertices, |vertex| vertex.position[axis].into()));
    let [x, y, z, w] = clip.map(|values| mix(weights, values));
    let along = |value: f64, start: f32, size: f32| {
        f64::from(start) + f64::from(size) * (value / w + 1.0) / 2.0
    };
    let at = [along(x, viewport.x, viewport.width), along(y, viewport.y, viewport.height)];
    let [near, far] = [viewport.min_depth, viewport.max_depth].map(f64::from);
    let values = Values {
        depth: (near + z / w * (far - near)) as f32 as f64,
        inverse_w: w.recip(),
        perspective: [weights[1] / w, weights[2] / w],
        linear: [weights[1] * clip[3][1] / w, weights[2] * clip[3][2] / w],
    };
    (w > 0.0).then(|| Corner::snapped(at, values))
}

/// Its barycentric coordinates are those of a sprite.
fn square(centre: Corner, size: f32) -> Vec<Corner> {
    let size = f64::from(size.max(0.0));
    let corner = |linear: [f64; 2]| {
        let perspective = linear.map(|share| share * centre.values.inverse_w);
        let values = Values { perspective, linear, ..centre.values };
        Corner { values, ..centre }.moved(linear.map(|share| (share - 0.5) * size))
    };
    [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(corner).to_vec()
}

/// It is as wide as the line along the axis that the line follows least.
fn parallelogram(from: Corner, to: Corner, width: f32) -> Vec<Corner> {
    let [across, down] = [0, 1].map(|axis| (to.at[axis] - from.at[axis]).abs());
    let side = |sign: f64| {
        let half = sign * f64::from(width) / 2.0;
        if across >= down { [0.0, half] } else { [half, 0.0] }
    };
    vec![from.moved(side(-1.0)), to.moved(side(-1.0)), to.moved(side(1.0)), from.moved(side(1.0))]
}

/// `None` if nothing of the primitive is left.
pub fn place(vertices: &[Rc<Vertex>], clipping: &Clipping, state: &State) -> Option<Placed> {
    let is_culled =
        |index: usize| clipping.cull[index] && vertices.iter().all(|it| it.distances[index] < 0.0);
    let is_finite = vertices.iter().flat_map(|vertex| vertex.position).all(f32::is_finite);
    if clipping.discards_all || !is_finite || (0..8).any(is_culled) {
        return None;
    }
    let mut outline = visible_outline(vertices, clipping, state);
    if vertices.len() == 2 {
        outline.sort_by(|a, b| a[1].total_cmp(&b[1]));
    }
    let corners = outline.into_iter().map(|weights| project(weights, vertices, &state.viewport));
    let corners = corners.collect::<Option<Vec<_>>>()?;
    let (&first, &last) = corners.first().zip(corners.last())?;
    let outline = match vertices {
        [point] => square(first, point.point_size),
        [_, _] => parallelogram(first, last, state.rasterization.line_width),
        _ => return place_triangle(corners, vertices[0].point_size, state),
    };
    Some(Placed { polygons: vec![Polygon::new(outline)?], faces_front: true })
}

fn place_triangle(corners: Vec<Corner>, point_size: f32, state: &State) -> Option<Placed> {
    let (rules, mut whole) = (&state.rasterization, Polygon::new(corners.clone())?);
    let faces_front = whole.is_clockwise == (rules.front_face == vk::FrontFace::CLOCKWISE);
    let face = if faces_front { vk::CullModeFlags::FRONT } else { vk::CullModeFlags::BACK };
    if rules.cull_mode.contains(face) {
        return None;
    }
    let deepest = corners.iter().map(|corner| corner.values.depth.abs()).fold(0.0, f64::max);
    let bias = state.depth_bias(whole.depth_slope(), deepest);
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    let mut polygons: Vec<_> = match rules.polygon_mode {
        vk::PolygonMode::LINE => edges
            .flat_map(|(&from, &to)| Polygon::new(parallelogram(from, to, rules.line_width)))
            .collect(),
        vk::PolygonMode::POINT => {
            let flat = |corner: Corner| {
                square(corner, point_size).into_iter().map(move |it| Corner { at: it.at, ..corner })
            };
            corners.into_iter().flat_map(|corner| Polygon::new(flat(corner).collect())).collect()
        }
        _ => {
            whole.scissor(&state.viewport);
            vec![whole]
        }
    };
    polygons.iter_mut().for_each(|polygon| polygon.planes.add_depth(bias));
    Some(Placed { polygons, faces_front })
}
