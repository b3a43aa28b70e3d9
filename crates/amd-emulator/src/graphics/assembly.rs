//! Forms primitives from a draw's vertices, and packs both into the groups that waves share.

use super::{Draw, Vertices};
use crate::Error;
use ash::vk::PrimitiveTopology as Topology;

/// The kind of a primitive, numbered by its vertices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Point = 1,
    Line,
    Triangle,
}

impl Shape {
    pub fn of(topology: Topology) -> Result<Self, Error> {
        Ok(match topology {
            Topology::POINT_LIST => Self::Point,
            Topology::LINE_LIST | Topology::LINE_STRIP => Self::Line,
            Topology::TRIANGLE_LIST | Topology::TRIANGLE_STRIP | Topology::TRIANGLE_FAN => {
                Self::Triangle
            }
            _ => return Err(Error::State(format!("the topology {topology:?}"))),
        })
    }
}

/// How much a group holds.
#[derive(Clone, Copy)]
pub struct Limits {
    pub vertices: usize,
    pub primitives: usize,
    /// Whether a primitive's first vertex may be one that an earlier primitive has brought.
    pub shares_provoking: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VertexId {
    pub vertex: u32,
    pub instance: u32,
}

pub struct Primitive {
    pub id: u32,
    /// Indices into the group's vertices, the provoking one first.
    pub slots: Vec<u32>,
}

/// As in hardware, primitives share vertices, and instances share groups.
#[derive(Default)]
pub struct Group {
    pub vertices: Vec<VertexId>,
    pub primitives: Vec<Primitive>,
}

impl Group {
    /// Adds a primitive, if there is room.
    fn admit(&mut self, id: u32, corners: &[VertexId], limits: Limits) -> bool {
        let before = self.vertices.len();
        let slot = |(corner, vertex): (usize, &VertexId)| {
            let known = self.vertices.iter().position(|known| known == vertex);
            known.filter(|_| corner > 0 || limits.shares_provoking).unwrap_or_else(|| {
                self.vertices.push(*vertex);
                self.vertices.len() - 1
            }) as u32
        };
        let slots = corners.iter().enumerate().map(slot).collect();
        let fits =
            self.vertices.len() <= limits.vertices && self.primitives.len() < limits.primitives;
        if fits {
            self.primitives.push(Primitive { id, slots });
        } else {
            self.vertices.truncate(before);
        }
        fits
    }
}

/// Where in the draw the vertices of primitive `id` are. Those that it lacks repeat the first.
fn places(topology: Topology, id: u64) -> [u64; 3] {
    match topology {
        Topology::LINE_LIST => [2 * id, 2 * id + 1, 2 * id],
        Topology::LINE_STRIP => [id, id + 1, id],
        Topology::TRIANGLE_LIST => [3 * id, 3 * id + 1, 3 * id + 2],
        Topology::TRIANGLE_STRIP => [id, id + 1 + id % 2, id + 2 - id % 2],
        Topology::TRIANGLE_FAN => [id + 1, id + 2, 0],
        _ => [id; 3],
    }
}

/// The groups of a draw, in its order. `limits` must leave room for one primitive.
pub fn groups(draw: &Draw<'_>, shape: Shape, limits: Limits) -> impl Iterator<Item = Group> {
    let Draw { topology, vertices, instances, .. } = *draw;
    let id_at = move |place: u64| match vertices {
        Vertices::Count(count) => (place < count.into()).then_some(place as u32),
        Vertices::Indices(indices) => indices.get(place as usize).copied(),
    };
    let of_instance = move |instance| {
        (0..=u32::MAX).map_while(move |id| {
            let [a, b, c] = places(topology, id.into()).map(id_at);
            Some((id, [a?, b?, c?].map(|vertex| VertexId { vertex, instance })))
        })
    };
    let instances = if of_instance(0).next().is_some() { instances } else { 0 };
    let mut primitives = (0..instances).flat_map(of_instance).peekable();
    std::iter::from_fn(move || {
        let mut group = Group::default();
        while primitives
            .next_if(|(id, all)| group.admit(*id, &all[..shape as usize], limits))
            .is_some()
        {}
        (!group.primitives.is_empty()).then_some(group)
    })
}
