//! Draws: from the geometry that a script names to a pipeline and its vertices.

use super::lines::{Lines, Result};
use super::{
    Attribute, Budget, Command, DataType, Graphics, Pipeline, Resource, Scalar, Script, Step,
};
use ash::vk;
use std::ops::Range;

/// One draw of a pipeline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Draw {
    /// An index into [`Script::pipelines`], or into the kernels of a job.
    pub pipeline: usize,
    /// The vertices. With `indices`, the first `vertices.len()` indices are read, and
    /// `vertices.start` is added to each.
    pub vertices: Range<u32>,
    /// The instances.
    pub instances: Range<u32>,
    /// The resource that holds the indices. Its type is `uint8`, `uint16` or `uint32`.
    pub indices: Option<usize>,
}

/// What a draw takes its vertices from.
pub(super) enum Geometry {
    /// `[x, y, width, height]` in clip coordinates, as a strip.
    Rectangle([f32; 4]),
    /// The same, cut into columns and rows.
    Grid([f32; 4], [u32; 2]),
    /// The pipeline's own vertex inputs.
    Arrays {
        topology: vk::PrimitiveTopology,
        vertices: Range<u32>,
        instances: Range<u32>,
        indices: Option<usize>,
    },
}

impl Script {
    /// The command that draws `geometry`. The topology and the vertex inputs are a pipeline's own,
    /// so it gets a copy of `pipeline`.
    pub(super) fn draw(
        &mut self,
        lines: &Lines<'_>,
        budget: &mut Budget,
        pipeline: &Pipeline,
        geometry: Geometry,
    ) -> Result<Command> {
        budget.spend(lines, pipeline.footprint())?;
        let mut pipeline = pipeline.clone();
        let graphics = pipeline.graphics.get_or_insert_default();
        let mut draw =
            Draw { pipeline: self.pipelines.len(), vertices: 0..0, instances: 0..1, indices: None };
        let (topology, corners) = match geometry {
            Geometry::Rectangle([x, y, width, height]) => {
                let (right, bottom) = (x + width, y + height);
                let corners = vec![[x, bottom], [x, y], [right, bottom], [right, y]];
                (vk::PrimitiveTopology::TRIANGLE_STRIP, Some(corners))
            }
            Geometry::Grid(area, cells) => {
                let count = (cells[0] as usize).saturating_mul(cells[1] as usize);
                budget.spend(lines, count.saturating_mul(size_of::<[[f32; 2]; 6]>()))?;
                lines.require(count > 0, "a grid needs a cell")?;
                (vk::PrimitiveTopology::TRIANGLE_LIST, Some(grid(area, cells)))
            }
            Geometry::Arrays { topology, vertices, instances, indices } => {
                draw = Draw { vertices, instances, indices, ..draw };
                (topology, None)
            }
        };
        graphics.assembly.topology = topology;
        if let Some(corners) = corners {
            draw.vertices.end = corners.len() as u32;
            let data_type = DataType::new(Scalar::Float(4), 1, 2);
            let resource = self.add("vertices", data_type, bytemuck::pod_collect_to_vec(&corners));
            graphics.attributes = vec![Attribute::new(0, resource, data_type)];
        }
        self.check_ranges(lines, graphics, &draw)?;
        self.pipelines.push(pipeline);
        Ok(Command::Run(Step::Draw(draw)))
    }

    /// Refuses a draw that is known to read past a buffer, which may lose the device.
    fn check_ranges(&self, lines: &Lines<'_>, graphics: &Graphics, draw: &Draw) -> Result<()> {
        if let Some(Resource { name, data_type, bytes, .. }) =
            draw.indices.map(|index| &self.resources[index])
        {
            let is_index =
                matches!(data_type.scalar, Scalar::Unsigned(..=4) | Scalar::Signed(..=4));
            lines.require(
                is_index
                    && data_type.components() == 1
                    && data_type.size() == data_type.scalar.size(),
                format_args!("`{name}` does not hold uint8, uint16 or uint32"),
            )?;
            let fits = draw.vertices.len() <= bytes.len() / data_type.size();
            lines.require(fits, format_args!("`{name}` has too few indices"))?;
        }
        for attribute in graphics.attributes.iter().filter(|_| !self.requirements.robust()) {
            let read = match attribute.rate {
                vk::VertexInputRate::INSTANCE => &draw.instances,
                _ if draw.indices.is_none() => &draw.vertices,
                _ => continue,
            };
            let resource = &self.resources[attribute.resource];
            let fits =
                read.is_empty() || attribute.stride == 0 || read.end <= attribute.count(resource);
            lines.require(fits, format_args!("`{}` has too few values", resource.name))?;
        }
        Ok(())
    }
}

/// Two triangles for each cell, in the order of Amber's runner, on which flat inputs depend.
fn grid([x, y, width, height]: [f32; 4], [columns, rows]: [u32; 2]) -> Vec<[f32; 2]> {
    let (across, down) = (width / columns as f32, height / rows as f32);
    let cell = |row: u32, column: u32| {
        [(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)].map(|(right, lower): (u32, u32)| {
            [x + across * (column + right) as f32, y + down * (row + lower) as f32]
        })
    };
    (0..rows).flat_map(|row| (0..columns).flat_map(move |column| cell(row, column))).collect()
}

/// Takes a topology, in the spelling of either language.
pub(super) fn topology(lines: &mut Lines<'_>) -> Result<vk::PrimitiveTopology> {
    use vk::PrimitiveTopology as Topology;
    lines.parsed("a topology of points, lines or triangles, without adjacency", |word| {
        let word = word.trim_start_matches("VK_PRIMITIVE_TOPOLOGY_").trim_start_matches("GL_");
        Some(match word.to_uppercase().as_str() {
            "POINT_LIST" | "POINTS" => Topology::POINT_LIST,
            "LINE_LIST" | "LINES" => Topology::LINE_LIST,
            "LINE_STRIP" => Topology::LINE_STRIP,
            "TRIANGLE_LIST" | "TRIANGLES" => Topology::TRIANGLE_LIST,
            "TRIANGLE_STRIP" => Topology::TRIANGLE_STRIP,
            "TRIANGLE_FAN" => Topology::TRIANGLE_FAN,
            _ => return None,
        })
    })
}
