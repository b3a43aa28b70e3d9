//! `BUFFER`, `IMAGE` and `SAMPLER`.

use super::Parser;
use super::structs::Layout;
use crate::script::lines::Result;
use crate::script::{DataType, Graphics, ImageShape, Number, Resource, Scalar};
use ash::vk;

const TYPE_KEYWORDS: &[(&str, bool)] = &[("DATA_TYPE", false), ("FORMAT", true)];

const DIMENSIONS: &[(&str, vk::ImageType)] = &[
    ("DIM_1D", vk::ImageType::TYPE_1D),
    ("DIM_2D", vk::ImageType::TYPE_2D),
    ("DIM_3D", vk::ImageType::TYPE_3D),
];

const FILTERS: &[(&str, vk::Filter)] =
    &[("nearest", vk::Filter::NEAREST), ("linear", vk::Filter::LINEAR)];

const ADDRESS_MODES: &[(&str, vk::SamplerAddressMode)] = &[
    ("repeat", vk::SamplerAddressMode::REPEAT),
    ("mirrored_repeat", vk::SamplerAddressMode::MIRRORED_REPEAT),
    ("clamp_to_edge", vk::SamplerAddressMode::CLAMP_TO_EDGE),
    ("clamp_to_border", vk::SamplerAddressMode::CLAMP_TO_BORDER),
    ("mirrored_clamp_to_edge", vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE),
];

const BORDER_COLOURS: &[(&str, vk::BorderColor)] = &[
    ("float_transparent_black", vk::BorderColor::FLOAT_TRANSPARENT_BLACK),
    ("int_transparent_black", vk::BorderColor::INT_TRANSPARENT_BLACK),
    ("float_opaque_black", vk::BorderColor::FLOAT_OPAQUE_BLACK),
    ("int_opaque_black", vk::BorderColor::INT_OPAQUE_BLACK),
    ("float_opaque_white", vk::BorderColor::FLOAT_OPAQUE_WHITE),
    ("int_opaque_white", vk::BorderColor::INT_OPAQUE_WHITE),
];

/// Reads `int8`, `vec3<float>`, `mat2x4<double>` or a format's name.
pub(super) fn data_type_named(name: &str) -> Option<DataType> {
    match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
        Some((shape, scalar)) => DataType::of_shape(shape, Scalar::parse(scalar)?),
        None => Scalar::parse(name)
            .map(|scalar| DataType::new(scalar, 1, 1))
            .or_else(|| DataType::of_format(name)),
    }
}

impl Parser<'_> {
    pub(super) fn buffer(&mut self) -> Result<()> {
        let name = self.resource_names.define(&mut self.lines, self.script.resources.len())?;
        let is_format = self.lines.choice(TYPE_KEYWORDS)?;
        if let Some(layouts) = self.lines.peek().and_then(|word| self.structs.get(word)).cloned() {
            self.lines.next_word();
            let std140 = self.is_std140();
            return self.struct_buffer(&name, layouts[usize::from(std140)].clone());
        }
        let data_type = self.data_type()?;
        if let Some(elements) = self.lines.optional_count("SIZE")? {
            let bytes = self.contents(&name, data_type, Some(elements as usize))?;
            self.script.add(&name, data_type, bytes);
        } else if self.lines.peek() == Some("WIDTH") {
            self.shaped_image(name, data_type, Some(vk::ImageType::TYPE_2D))?;
        } else if is_format && matches!(self.lines.peek(), None | Some("MIP_LEVELS" | "SAMPLES")) {
            self.unsized_image(&name, data_type)?;
        } else {
            let bytes = self.contents(&name, data_type, None)?;
            self.script.add(&name, data_type, bytes);
        }
        Ok(())
    }

    pub(super) fn image(&mut self) -> Result<()> {
        let name = self.resource_names.define(&mut self.lines, self.script.resources.len())?;
        self.lines.choice(TYPE_KEYWORDS)?;
        let data_type = self.data_type()?;
        self.shaped_image(name, data_type, None)
    }

    fn is_std140(&mut self) -> bool {
        !self.lines.accept("STD430") && self.lines.accept("STD140")
    }

    fn data_type(&mut self) -> Result<DataType> {
        let (data_type, is_array) = self.lines.parsed("a data type or a format", |name| {
            let element = name.strip_suffix("[]");
            Some((data_type_named(element.unwrap_or(name))?, element.is_some()))
        })?;
        let is_padded = self.is_std140() && (is_array || data_type.columns > 1);
        Ok(if is_padded { data_type.padded() } else { data_type })
    }

    /// Takes any `MIP_LEVELS` and `SAMPLES`.
    fn levels_and_samples(&mut self, shape: &mut ImageShape) -> Result<()> {
        loop {
            if let Some(levels) = self.lines.optional_count("MIP_LEVELS")? {
                shape.levels = levels;
            } else if let Some(samples) = self.lines.optional_count("SAMPLES")? {
                shape.samples = samples;
            } else {
                return Ok(());
            }
        }
    }

    /// An image that is as large as a pipeline's targets, once one draws into it.
    fn unsized_image(&mut self, name: &str, data_type: DataType) -> Result<()> {
        let mut shape = ImageShape::new(vk::ImageType::TYPE_2D, Graphics::default().size.into());
        self.levels_and_samples(&mut shape)?;
        let least = 1_u32.checked_shl(shape.levels.saturating_sub(1)).unwrap_or(1);
        shape.extent.width = shape.extent.width.max(least);
        let index = self.script.add(name, data_type, Vec::new());
        self.unsized_images.insert(index);
        self.script.reshape(&self.lines, &mut self.budget, index, shape)
    }

    fn shaped_image(
        &mut self,
        name: String,
        data_type: DataType,
        dimensions: Option<vk::ImageType>,
    ) -> Result<()> {
        let mut shape = ImageShape::new(Default::default(), Default::default());
        self.levels_and_samples(&mut shape)?;
        shape.dimensions = dimensions.map_or_else(|| self.lines.choice(DIMENSIONS), Ok)?;
        let mut extent = [1; 3];
        let axes = ["WIDTH", "HEIGHT", "DEPTH"].into_iter();
        for (length, axis) in
            extent.iter_mut().zip(axes.take(shape.dimensions.as_raw() as usize + 1))
        {
            *length = self.lines.count_after(axis)?;
            self.lines.require(*length > 0, format_args!("{axis} must be at least 1"))?;
        }
        let [width, height, depth] = extent;
        shape.extent = vk::Extent3D { width, height, depth };
        self.levels_and_samples(&mut shape)?;
        shape.check(data_type).or_else(|reason| self.lines.error(reason))?;
        // The script gives the first plane, and the others start as zeros.
        let first = shape.planes(data_type).next().map_or(0, |plane| plane.bytes.end);
        let mut bytes = self.contents(&name, data_type, Some(first / data_type.size()))?;
        self.budget.spend(&self.lines, shape.size(data_type) - bytes.len())?;
        bytes.resize(shape.size(data_type), 0);
        self.script.resources.push(Resource { name, data_type, bytes, image: Some(shape) });
        Ok(())
    }

    /// Takes the first contents of a resource that has this many `elements`, or as many as it lists.
    fn contents(
        &mut self,
        name: &str,
        data_type: DataType,
        elements: Option<usize>,
    ) -> Result<Vec<u8>> {
        let bytes = match elements {
            Some(elements) if self.lines.peek() != Some("DATA") => {
                self.budget.spend(&self.lines, elements.saturating_mul(data_type.size()))?;
                self.series(data_type, elements * data_type.components())?
            }
            _ => data_type.pack(self.listed_data(std::iter::repeat(data_type.scalar))?.into_iter()),
        };
        let fits =
            elements.is_none_or(|count| count.checked_mul(data_type.size()) == Some(bytes.len()));
        self.lines.require(fits, format_args!("the data of `{name}` does not match its size"))?;
        Ok(bytes)
    }

    fn struct_buffer(&mut self, name: &str, layout: Layout) -> Result<()> {
        let (components, size) = layout.measures();
        let scalars = layout.places().map(|(_, scalar)| scalar);
        let values = match self.lines.optional_count("SIZE")? {
            Some(elements) if self.lines.accept("FILL") => {
                let (count, number) = (elements as usize * components, self.lines.number()?);
                self.budget.spend(&self.lines, count * size_of::<u64>())?;
                scalars
                    .take(count)
                    .map(|it| self.lines.encode(it, number))
                    .collect::<Result<_>>()?
            }
            _ => self.listed_data(scalars)?,
        };
        let size = values.len().div_ceil(components).saturating_mul(size);
        self.budget.spend(&self.lines, size)?;
        let mut bytes = vec![0; size];
        for ((offset, scalar), bits) in layout.places().zip(values) {
            scalar.write(&mut bytes, offset, bits);
        }
        let index = self.script.add(name, DataType::new(Scalar::Unsigned(1), 1, 1), bytes);
        self.struct_buffers.insert(index, layout);
        Ok(())
    }

    /// `DATA`, then values over any number of lines, then `END`. Gives their bits.
    fn listed_data(&mut self, scalars: impl Iterator<Item = Scalar>) -> Result<Vec<u64>> {
        let lines = &mut self.lines;
        lines.keyword("DATA")?;
        let mut values = Vec::new();
        for scalar in scalars {
            let word = match lines.next_word() {
                Some(word) => (word != "END").then_some(word),
                None => lines.next_in_block()?,
            };
            let Some(word) = word else { break };
            let Some(number) = Number::parse(word) else {
                return lines.error(format_args!("expected a number or `END`, not `{word}`"));
            };
            values.push(lines.encode(scalar, number)?);
        }
        Ok(values)
    }

    /// `FILL`, `SERIES_FROM` or nothing, which means zeros.
    fn series(&mut self, data_type: DataType, components: usize) -> Result<Vec<u8>> {
        let (lines, scalar) = (&mut self.lines, data_type.scalar);
        let (mut first, mut step) = (0, 0);
        if lines.accept("FILL") {
            first = lines.value(scalar)?;
        } else if lines.accept("SERIES_FROM") {
            first = lines.value(scalar)?;
            lines.keyword("INC_BY")?;
            step = lines.value(scalar)?;
        }
        let value = |index: usize| match (scalar.decode(first), scalar.decode(step)) {
            (Number::Float(first), Number::Float(step)) if step != 0.0 => {
                scalar.encode(Number::Float(first + step * index as f64)).unwrap_or_default()
            }
            _ => first.wrapping_add(step.wrapping_mul(index as u64)),
        };
        Ok(data_type.pack((0..components).map(value)))
    }

    pub(super) fn sampler(&mut self) -> Result<()> {
        let lines = &mut self.lines;
        self.sampler_names.define(lines, self.samplers.len())?;
        let mut info = vk::SamplerCreateInfo::default().max_lod(1.0);
        while let Some(setting) = lines.next_word() {
            match setting {
                "MAG_FILTER" => info.mag_filter = lines.choice(FILTERS)?,
                "MIN_FILTER" => info.min_filter = lines.choice(FILTERS)?,
                "ADDRESS_MODE_U" => info.address_mode_u = lines.choice(ADDRESS_MODES)?,
                "ADDRESS_MODE_V" => info.address_mode_v = lines.choice(ADDRESS_MODES)?,
                "ADDRESS_MODE_W" => info.address_mode_w = lines.choice(ADDRESS_MODES)?,
                "BORDER_COLOR" => info.border_color = lines.choice(BORDER_COLOURS)?,
                "MIN_LOD" => info.min_lod = lines.number()?.as_f64() as f32,
                "MAX_LOD" => info.max_lod = lines.number()?.as_f64() as f32,
                "COMPARE" => info.compare_enable = lines.switch()?.into(),
                "COMPARE_OP" => info.compare_op = lines.enumerant()?,
                "NORMALIZED_COORDS" => info.unnormalized_coordinates = vk::FALSE,
                "UNNORMALIZED_COORDS" => info = info.unnormalized_coordinates(true).max_lod(0.0),
                _ => return lines.error(format_args!("`{setting}` is no setting of a sampler")),
            }
        }
        self.samplers.push(info);
        Ok(())
    }
}
