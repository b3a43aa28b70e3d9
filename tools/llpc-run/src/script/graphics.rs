//! What a pipeline that draws has beyond its shaders and bindings, and the draws themselves.

use super::lines::{Lines, Result};
use super::{Budget, Command, DataType, ImageShape, Pipeline, Resource, Scalar, Script, Step};
use ash::vk;
use std::ops::Range;

/// The targets, vertex inputs and fixed-function state of a pipeline.
#[derive(Debug, Clone)]
pub struct Graphics {
    /// The size of every target.
    pub size: vk::Extent2D,
    /// The colour target at each location.
    pub colours: Vec<Option<ColourTarget>>,
    /// The resource that holds depth, stencil values or both.
    pub depth_stencil: Option<usize>,
    /// The vertex inputs. Each has a binding of its own, numbered by its place in this list.
    pub attributes: Vec<Attribute>,
    /// The topology, and primitive restart.
    pub assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
    /// A viewport other than the whole target. See [`Self::viewport`].
    pub own_viewport: Option<vk::Viewport>,
    /// Culling, the polygon mode, and depth's bias and clamp.
    pub raster: vk::PipelineRasterizationStateCreateInfo<'static>,
    /// The depth and stencil tests. They do nothing without [`Self::depth_stencil`].
    pub tests: vk::PipelineDepthStencilStateCreateInfo<'static>,
    /// Blending and the write mask, for every colour target.
    pub blend: vk::PipelineColorBlendAttachmentState,
    /// The logic operation. Its list of attachments is empty.
    pub logic: vk::PipelineColorBlendStateCreateInfo<'static>,
}

/// An image that receives colours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ColourTarget {
    /// An index into [`Script::resources`].
    pub resource: usize,
    /// The mip level that is drawn into.
    pub level: u32,
    /// The resource that its samples are resolved into after each draw.
    pub resolve: Option<usize>,
}

/// A vertex input, and the buffer that feeds it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attribute {
    /// The shader's location.
    pub location: u32,
    /// An index into [`Script::resources`].
    pub resource: usize,
    /// The format of a value.
    pub format: vk::Format,
    /// The byte of the buffer at which the first value lies.
    pub offset: u32,
    /// Bytes from one value to the next.
    pub stride: u32,
    /// Whether there is a value for each vertex or for each instance.
    pub rate: vk::VertexInputRate,
}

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

impl Default for Graphics {
    /// Amber's defaults.
    fn default() -> Self {
        let always = vk::CompareOp::ALWAYS;
        let stencil = vk::StencilOpState::default().compare_op(always);
        let stencil = stencil.compare_mask(u32::MAX).write_mask(u32::MAX);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default().depth_compare_op(always);
        Self {
            size: vk::Extent2D { width: 250, height: 250 },
            colours: Vec::new(),
            depth_stencil: None,
            attributes: Vec::new(),
            assembly: Default::default(),
            own_viewport: None,
            raster: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            tests: tests.front(stencil).back(stencil),
            blend: vk::PipelineColorBlendAttachmentState::default()
                .src_color_blend_factor(vk::BlendFactor::ONE)
                .src_alpha_blend_factor(vk::BlendFactor::ONE)
                .color_write_mask(vk::ColorComponentFlags::RGBA),
            logic: Default::default(),
        }
    }
}

impl Graphics {
    /// The viewport. The scissor is always the whole target.
    pub fn viewport(&self) -> vk::Viewport {
        let (width, height) = (self.size.width as f32, self.size.height as f32);
        self.own_viewport.unwrap_or(vk::Viewport {
            width,
            height,
            max_depth: 1.0,
            ..Default::default()
        })
    }

    /// The resource and level of each image that is drawn into, the depth target last.
    pub fn drawn(&self) -> impl Iterator<Item = (usize, u32)> {
        let colours = self.colours.iter().flatten().map(|target| (target.resource, target.level));
        colours.chain(self.depth_stencil.map(|resource| (resource, 0)))
    }

    /// The same, and the images that samples are resolved into.
    pub fn targets(&self) -> impl Iterator<Item = (usize, u32)> {
        let resolved = self.colours.iter().flatten().filter_map(|target| target.resolve);
        self.drawn().chain(resolved.map(|resource| (resource, 0)))
    }

    /// The format of the colour target at each location, or `UNDEFINED`.
    pub fn colour_formats(&self, resources: &[Resource]) -> Vec<vk::Format> {
        let format = |target: ColourTarget| resources[target.resource].data_type.format;
        self.colours.iter().map(|target| target.map(format).unwrap_or_default()).collect()
    }

    /// Whether blending reads the fragment shader's second output.
    pub fn blends_two_sources(&self) -> bool {
        let blend = &self.blend;
        let factors = [
            blend.src_color_blend_factor,
            blend.dst_color_blend_factor,
            blend.src_alpha_blend_factor,
            blend.dst_alpha_blend_factor,
        ];
        blend.blend_enable != 0 && factors.iter().any(|&it| it >= vk::BlendFactor::SRC1_COLOR)
    }

    /// The samples in each pixel, on which all that is drawn into agrees.
    pub fn samples(&self, resources: &[Resource]) -> u32 {
        let first = self.drawn().find_map(|(resource, _)| resources[resource].image);
        first.map_or(1, |shape| shape.samples)
    }

    /// A rectangle `[x, y, width, height]` of pixels in clip coordinates.
    pub(super) fn in_clip_space(&self, [x, y, width, height]: [f32; 4]) -> [f32; 4] {
        let across = |length: f32| length / self.size.width as f32 * 2.0;
        let down = |length: f32| length / self.size.height as f32 * 2.0;
        [across(x) - 1.0, down(y) - 1.0, across(width), down(height)]
    }
}

/// The values that `CLEAR` writes.
#[derive(Debug, Clone, Copy)]
pub struct ClearValues {
    /// Red, green, blue and alpha.
    pub colour: [f64; 4],
    /// What stands for 1.0 in `colour`. A target of integers takes the numbers as they are.
    pub unit: f64,
    /// The depth, which is brought between 0 and 1.
    pub depth: f64,
    /// The stencil value.
    pub stencil: u8,
}

impl ClearValues {
    pub(super) fn new(unit: f64) -> Self {
        Self { colour: [0.0; 4], unit, depth: 1.0, stencil: 0 }
    }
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
    /// Adds a resource, and gives its index.
    pub(super) fn add(&mut self, name: &str, data_type: DataType, bytes: Vec<u8>) -> usize {
        self.resources.push(Resource { name: name.into(), data_type, bytes, image: None });
        self.resources.len() - 1
    }

    /// Gives an image another shape, and fills it with zeros.
    pub(super) fn reshape(
        &mut self,
        lines: &Lines<'_>,
        budget: &mut Budget,
        index: usize,
        shape: ImageShape,
    ) -> Result<()> {
        let resource = &mut self.resources[index];
        shape.check(resource.data_type).or_else(|reason| lines.error(reason))?;
        let size = shape.size(resource.data_type);
        budget.spend(lines, size.saturating_sub(resource.bytes.len()))?;
        (resource.image, resource.bytes) = (Some(shape), vec![0; size]);
        Ok(())
    }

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

impl Attribute {
    /// A value of `data_type` for each vertex.
    pub(super) fn new(location: u32, resource: usize, data_type: DataType) -> Self {
        let (format, stride) = (data_type.vertex_format(), data_type.size() as u32);
        Self { location, resource, format, offset: 0, stride, rate: vk::VertexInputRate::VERTEX }
    }

    /// The values that `resource` has for it.
    pub(super) fn count(&self, resource: &Resource) -> u32 {
        let size = DataType::of_format(&format!("{:?}", self.format)).map_or(1, DataType::size);
        let after_first = resource.bytes.len().checked_sub(self.offset as usize + size);
        after_first.map_or(0, |bytes| (bytes / self.stride.max(1) as usize) as u32 + 1)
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
