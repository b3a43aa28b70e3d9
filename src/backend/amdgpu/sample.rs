//! Sampling and gathering.

use super::calls::Lowering;
use super::descriptor::{Flag, Part};
use super::image::{RGBA, read_type, required};
use super::shield::held_by_lanes;
use crate::ir::{Builder, Dimension, FloatPredicate, ImageCall, ImageOp, ImageShape, Type, Value};
use crate::{Error, Result};

/// Drivers set this in nearest samplers. It would shift the four texels of a gather by half of one.
const TRUNCATE_COORDINATES: Flag = Flag { dword: 0, bit: 27 };

/// Where to sample, as the hardware takes it.
struct Position<'c> {
    coordinates: Vec<Value<'c>>,
    /// The change of each coordinate along x, and then along y.
    gradients: Vec<Value<'c>>,
}

impl<'c> Lowering<'_, 'c> {
    pub fn sample(
        &mut self,
        image: &ImageCall<'c>,
        descriptor: Value<'c>,
        ty: Type<'c>,
    ) -> Result<Value<'c>> {
        let (b, operands) = (self.b, &image.operands);
        let mut sampler = self.descriptor(required(operands.sampler)?, Part::Sampler)?;
        if matches!(image.op, ImageOp::Gather(_)) {
            sampler = TRUNCATE_COORDINATES.cleared_in(b, sampler);
        }
        let Position { coordinates, gradients } = self.position(image)?;
        let bias = operands.lod.filter(|bias| image.implicit && !bias.is_zero());
        let (level, level_argument) = match (operands.gradients, operands.min_lod, operands.lod) {
            (Some(_), Some(min_lod), _) => (".d.cl", Some(min_lod)),
            (Some(_), None, _) => (".d", None),
            (None, Some(min_lod), _) if image.implicit => (".cl", Some(min_lod)),
            _ if image.implicit => ("", None),
            (None, _, Some(lod)) if !lod.is_zero() => (".l", Some(lod)),
            (None, ..) => (".lz", None),
        };
        let (verb, channels) = match (image.op, operands.reference) {
            (ImageOp::Gather(channel), None) => ("gather4", 1 << channel),
            (ImageOp::Gather(_), Some(_)) => ("gather4.c", 1),
            (_, None) => ("sample", RGBA),
            (_, Some(_)) => ("sample.c", 1),
        };
        let offset = operands.offset.filter(|offset| !offset.is_zero());
        let is_rare_gather = image.op != ImageOp::Sample && offset.is_some() && level != ".lz";
        if is_rare_gather && !self.plan.gpu.has_all_gathers() {
            let feature =
                format!("a gather with an offset and a level or bias on {}", self.plan.gpu);
            return Err(Error::unsupported(feature));
        }
        let with_offset = if offset.is_some() { ".o" } else { "" };
        let (with_bias, dimension) = (bias.map_or("", |_| ".b"), self.dimension(image.shape));
        let name = format!("amdgcn.image.{verb}{with_bias}{level}{with_offset}.{dimension}");

        let mut overloads = vec![read_type(b, b.f32().vector(4), image.residency), b.f32()];
        overloads.extend(bias.or(operands.gradients.map(|[x, _]| x)).map(|_| b.f32()));
        overloads.extend([descriptor.ty(), sampler.ty()]);
        let mut arguments = vec![b.u32(channels)];
        arguments.extend(offset.map(|offset| pack_offset(b, offset)).into_iter().chain(bias));
        arguments.extend(operands.reference.into_iter().chain(gradients).chain(coordinates));
        arguments.extend(level_argument);
        let reports = b.u32(image.residency.into());
        arguments.extend([descriptor, sampler, b.flag(false), reports, b.u32(0)]);
        let read = b.call_intrinsic(&name, &overloads, &arguments);
        Ok(if image.residency { b.extract_value(read, 1) } else { b.bitcast(read, ty) })
    }

    /// The hardware takes the derivatives itself, from the lanes of a quad.
    pub fn level_of_detail(
        &mut self,
        image: &ImageCall<'c>,
        descriptor: Value<'c>,
    ) -> Result<Value<'c>> {
        let b = self.b;
        let sampler = self.descriptor(required(image.operands.sampler)?, Part::Sampler)?;
        let name = format!(
            "amdgcn.image.getlod.{}",
            self.dimension(ImageShape { arrayed: false, ..image.shape })
        );
        let mut arguments = vec![b.u32(0b11)];
        arguments.extend(self.position(image)?.coordinates);
        arguments.extend([descriptor, sampler, b.flag(false), b.u32(0), b.u32(0)]);
        let overloads = [b.f32().vector(2), b.f32(), descriptor.ty(), sampler.ty()];
        let levels = b.call_intrinsic(&name, &overloads, &arguments);
        // LLVM would move it to its users, where part of a quad may be idle.
        Ok(b.swizzle(held_by_lanes(b, levels), [0, 1, 0, 1]))
    }

    fn position(&self, image: &ImageCall<'c>) -> Result<Position<'c>> {
        let (b, shape, float) = (self.b, image.shape, self.b.f32());
        let mut coordinates = b.lanes(required(image.operands.coordinates)?);
        let layer = coordinates.split_off(shape.sampling_axes() as usize).pop();
        // The hardware would truncate the layer.
        let layer = layer.map(|layer| b.math("roundeven", &[layer]));
        let mut gradients: Vec<_> =
            image.operands.gradients.into_iter().flatten().map(|along| b.lanes(along)).collect();
        if shape.dimension == Dimension::Cube {
            return Ok(CubeFace::new(b, &coordinates).position(layer, &gradients));
        }
        if self.is_widened(shape) {
            coordinates.push(float.float(0.5));
            gradients.iter_mut().for_each(|along| along.push(float.zero()));
        }
        coordinates.extend(layer);
        Ok(Position { coordinates, gradients: gradients.concat() })
    }
}

/// Six bits for each axis, a byte apart.
fn pack_offset<'c>(b: &Builder<'c>, offset: Value<'c>) -> Value<'c> {
    let field = |(axis, lane): (u32, _)| b.shl(b.and(lane, b.u32(0x3f)), b.u32(axis * 8));
    (0..).zip(b.lanes(offset)).map(field).fold(b.u32(0), |all, field| b.or(field, all))
}

/// The face of a cube that a direction points at.
struct CubeFace<'a, 'c> {
    b: &'a Builder<'c>,
    /// 0 to 5, as a float.
    number: Value<'c>,
    /// Twice the direction's largest component, with its sign.
    major: Value<'c>,
    inverse_major: Value<'c>,
    /// Where the direction meets the face, from -0.5 to 0.5.
    point: [Value<'c>; 2],
}

impl<'a, 'c> CubeFace<'a, 'c> {
    fn new(b: &'a Builder<'c>, direction: &[Value<'c>]) -> Self {
        let ask = |name| b.call_intrinsic(name, &[], direction);
        let major = ask("amdgcn.cubema");
        let inverse_major = b.math("amdgcn.rcp", &[b.math("fabs", &[major])]);
        let point = ["amdgcn.cubesc", "amdgcn.cubetc"].map(|name| b.fmul(ask(name), inverse_major));
        Self { b, number: ask("amdgcn.cubeid"), major, inverse_major, point }
    }

    /// The hardware wants coordinates from 1 to 2, and cubes eight faces apart.
    fn position(&self, layer: Option<Value<'c>>, gradients: &[Vec<Value<'c>>]) -> Position<'c> {
        let (b, float) = (self.b, self.b.f32());
        let [s, t] = self.point.map(|coordinate| b.fadd(coordinate, float.float(1.5)));
        let face = layer.map_or(self.number, |layer| {
            let layer = b.math("maxnum", &[layer, float.zero()]);
            b.math("fmuladd", &[layer, float.float(8.0), self.number])
        });
        let gradients = gradients.iter().flat_map(|along| self.project(along)).collect();
        Position { coordinates: vec![s, t, face], gradients }
    }

    /// How the point moves when the direction changes by `change`, by the quotient rule.
    fn project(&self, change: &[Value<'c>]) -> [Value<'c>; 2] {
        let (b, float) = (self.b, self.b.f32());
        let (x, y, z) = (change[0], change[1], change[2]);
        let is_below = |face| b.fcmp(FloatPredicate::OLT, self.number, float.float(face));
        let by_axis =
            |of_x, of_y, of_z| b.select(is_below(2.0), of_x, b.select(is_below(4.0), of_y, of_z));
        let sign = b.math("copysign", &[float.float(1.0), self.major]);
        let signed = |value| b.fmul(value, sign);
        let across =
            [by_axis(b.fneg(signed(z)), x, signed(x)), by_axis(b.fneg(y), signed(z), b.fneg(y))];
        let outward = b.fmul(signed(by_axis(x, y, z)), float.float(2.0));
        [0, 1].map(|axis| {
            let change = b.fsub(across[axis], b.fmul(self.point[axis], outward));
            b.fmul(change, self.inverse_major)
        })
    }
}
