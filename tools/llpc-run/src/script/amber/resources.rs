//! `BUFFER`, `IMAGE` and `SAMPLER`.

use super::Parser;
use crate::script::lines::Result;
use crate::script::{DataType, ImageShape, Number, Resource, Scalar};
use ash::vk;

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
fn data_type_named(name: &str) -> Option<DataType> {
    match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
        Some((shape, scalar)) => DataType::of_shape(shape, Scalar::parse(scalar)?),
        None => Scalar::parse(name)
            .map(|scalar| DataType::new(scalar, 1, 1))
            .or_else(|| DataType::of_format(name)),
    }
}

impl Parser<'_> {
    pub(super) fn buffer(&mut self) -> Result<()> {
        let name = self.resource_names.define(&mut self.lines)?;
        let data_type = self.data_type()?;
        let (mut elements, mut image) = (None, None);
        if self.lines.accept("SIZE") {
            elements = Some(self.lines.count()? as usize);
        } else if self.lines.peek() == Some("WIDTH") {
            image = Some(self.image_shape(vk::ImageType::TYPE_2D)?);
        }
        self.add_resource(name, data_type, elements, image)
    }

    pub(super) fn image(&mut self) -> Result<()> {
        let name = self.resource_names.define(&mut self.lines)?;
        let data_type = self.data_type()?;
        let dimensions = self.lines.choice(DIMENSIONS)?;
        let shape = self.image_shape(dimensions)?;
        self.add_resource(name, data_type, None, Some(shape))
    }

    fn data_type(&mut self) -> Result<DataType> {
        self.lines.choice(&[("DATA_TYPE", ()), ("FORMAT", ())])?;
        let (data_type, is_array) = self.lines.parsed("a data type or a format", |name| {
            let element = name.strip_suffix("[]");
            Some((data_type_named(element.unwrap_or(name))?, element.is_some()))
        })?;
        let std140 = !self.lines.accept("STD430") && self.lines.accept("STD140");
        Ok(if std140 && (is_array || data_type.columns > 1) {
            data_type.padded()
        } else {
            data_type
        })
    }

    fn image_shape(&mut self, dimensions: vk::ImageType) -> Result<ImageShape> {
        let mut extent = [1; 3];
        let axes = ["WIDTH", "HEIGHT", "DEPTH"].into_iter().take(dimensions.as_raw() as usize + 1);
        for (length, axis) in extent.iter_mut().zip(axes) {
            *length = self.lines.count_after(axis)?;
            self.lines.require(*length > 0, format_args!("{axis} must be at least 1"))?;
        }
        let samples = if self.lines.accept("SAMPLES") { self.lines.count()? } else { 1 };
        self.lines.require(samples.is_power_of_two(), "SAMPLES must be a power of two")?;
        let [width, height, depth] = extent;
        Ok(ImageShape { dimensions, extent: vk::Extent3D { width, height, depth }, samples })
    }

    fn add_resource(
        &mut self,
        name: String,
        data_type: DataType,
        elements: Option<usize>,
        image: Option<ImageShape>,
    ) -> Result<()> {
        let elements = elements.or(image.map(|ImageShape { extent, samples, .. }| {
            [extent.width, extent.height, extent.depth, samples]
                .into_iter()
                .fold(1, |product: usize, factor| product.saturating_mul(factor as usize))
        }));
        let bytes = match elements {
            Some(elements) if self.lines.peek() != Some("DATA") => {
                self.budget.spend(&self.lines, elements.saturating_mul(data_type.size()))?;
                self.series(data_type, elements * data_type.components())?
            }
            _ => self.listed_data(data_type)?,
        };
        let fits =
            elements.is_none_or(|count| count.checked_mul(data_type.size()) == Some(bytes.len()));
        self.lines.require(fits, format_args!("the data of `{name}` does not match its size"))?;
        self.script.resources.push(Resource { name, data_type, bytes, image });
        Ok(())
    }

    /// `DATA`, then values over any number of lines, then `END`.
    fn listed_data(&mut self, data_type: DataType) -> Result<Vec<u8>> {
        let lines = &mut self.lines;
        lines.keyword("DATA")?;
        let mut values = Vec::new();
        while let Some(word) = match lines.next_word() {
            Some(word) => (word != "END").then_some(word),
            None => lines.next_in_block()?,
        } {
            let Some(number) = Number::parse(word) else {
                return lines.error(format_args!("expected a number or `END`, not `{word}`"));
            };
            values.push(lines.encode(data_type.scalar, number)?);
        }
        Ok(data_type.pack(values.into_iter()))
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
        self.sampler_names.define(lines)?;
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
                "NORMALIZED_COORDS" => info.unnormalized_coordinates = vk::FALSE,
                "UNNORMALIZED_COORDS" => info = info.unnormalized_coordinates(true).max_lod(0.0),
                _ => return lines.error(format_args!("`{setting}` is no setting of a sampler")),
            }
        }
        self.samplers.push(info);
        Ok(())
    }
}
