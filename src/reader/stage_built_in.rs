//! The built-in inputs and outputs of vertex and fragment shaders.

use super::pointer::Pointer;
use super::varying::Probe;
use super::{Kind, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{BuiltInShape, Position, Sampling, StageCall, Type, Value};
use crate::model::Stage;
use crate::{Error, Result};
use spirv::BuiltIn;

impl<'a> Translator<'a> {
    /// Checks a built-in that the shader uses, and lists it.
    pub(super) fn declare_stage_built_in(
        &mut self,
        built_in: BuiltIn,
        ty: Ty<'a>,
        is_output: bool,
        sampling: Sampling,
    ) -> Result<()> {
        use BuiltIn::*;
        let stage = self.shader.stage;
        if let Some(shape) = BuiltInShape::of(built_in) {
            let role = if is_output { "output" } else { "input" };
            let is_here = is_of_stage(built_in, stage, is_output);
            ensure!(is_here, "{built_in:?} is no {role} of a {stage} shader");
            ensure!(fits(shape, ty), "the type %{} is not that of {built_in:?}", ty.id);
        } else if is_output || !super::built_in::is_of_every_stage(built_in) {
            return Err(Error::unsupported(format!(
                "the built-in {built_in:?} in a {stage} shader"
            )));
        }
        let (interface, name) = (self.interface()?, format!("{built_in:?}"));
        let list = if is_output {
            &mut interface.built_in_outputs
        } else {
            &mut interface.built_in_inputs
        };
        match list.contains(&name) {
            true if is_output => return Err(invalid!("two outputs are {name}")),
            true => {}
            false => list.push(name),
        }
        match built_in {
            ClipDistance => {
                interface.clip_distances = interface.clip_distances.max(ty.part_count())
            }
            CullDistance => {
                interface.cull_distances = interface.cull_distances.max(ty.part_count())
            }
            SampleId | SamplePosition | BaryCoordSmoothSampleAMD | BaryCoordNoPerspSampleAMD => {
                interface.per_sample = true
            }
            _ => interface.per_sample |= !is_output && sampling == Sampling::Sample,
        }
        let distances = interface.clip_distances + interface.cull_distances;
        if distances > BuiltInShape::MOST_DISTANCES {
            return Err(Error::unsupported(format!(
                "a total of {distances} clip and cull distances"
            )));
        }
        Ok(())
    }

    /// Gives `input` the value of a built-in that only graphics stages have.
    pub(super) fn fill_stage_built_in(
        &mut self,
        input: &Pointer<'a>,
        (built_in, shape): (BuiltIn, BuiltInShape),
        sampling: Sampling,
        probe: Option<Probe<'a>>,
    ) -> Result<()> {
        let b = self.b;
        let is_barycentric = BuiltInShape::is_barycentric(built_in);
        let first = match probe {
            None => u32::from(is_barycentric) * BuiltInShape::first_weight(sampling),
            Some(Probe::At(Position::Fixed(at))) if is_barycentric => {
                BuiltInShape::first_weight(at)
            }
            Some(_) => {
                return Err(Error::unsupported(format!("interpolating the built-in {built_in:?}")));
            }
        };
        for (index, part) in (0..).zip(self.scalars_of(input)?) {
            let (ty, word) = (part.pointee.numeric()?, self.word_of(shape));
            let value = match index < shape.count {
                true => StageCall::BuiltIn(built_in, first + index).build(b, word),
                false => word.zero(),
            };
            let value = if ty.is_bool() {
                b.is_nonzero(value)
            } else {
                self.b.resize_number(value, ty, false)
            };
            self.write_value(&part, value)?;
        }
        Ok(())
    }

    pub(super) fn write_built_in(&self, output: &Pointer<'a>, built_in: BuiltIn) -> Result<()> {
        let Some(shape) = BuiltInShape::of(built_in) else { return Ok(()) };
        for (index, part) in (0..shape.count).zip(self.scalars_of(output)?) {
            let value = self.read_value(&part, part.pointee.numeric()?)?;
            let value = self.b.resize_number(value, self.word_of(shape), false);
            StageCall::BuiltInOutput { built_in, index, value }.build(self.b, self.b.void());
        }
        Ok(())
    }

    /// The pixel of a fragment, and its view if there are several.
    pub(super) fn own_texel(&self) -> Value<'a> {
        let b = self.b;
        let along = |axis| StageCall::BuiltIn(BuiltIn::FragCoord, axis).build(b, b.f32());
        let mut position = [0, 1].map(|axis| b.fptoui(along(axis), b.i32())).to_vec();
        position.extend(
            self.multiview.then(|| StageCall::BuiltIn(BuiltIn::ViewIndex, 0).build(b, b.i32())),
        );
        b.vector(&position)
    }

    fn word_of(&self, shape: BuiltInShape) -> Type<'a> {
        if shape.is_float { self.b.f32() } else { self.b.i32() }
    }

    /// The pointers to a scalar, or to each of those in a vector or array.
    fn scalars_of(&self, pointer: &Pointer<'a>) -> Result<Vec<Pointer<'a>>> {
        match pointer.pointee.part_count() {
            0 => Ok(vec![*pointer]),
            count => (0..count).map(|index| self.step(pointer, self.b.u32(index))).collect(),
        }
    }
}

fn fits(shape: BuiltInShape, ty: Ty<'_>) -> bool {
    let (scalar, is_count_right) = match ty.kind {
        Kind::Array(element, count) => {
            (element, shape.is_array && (1..=BuiltInShape::MOST_DISTANCES).contains(&count))
        }
        Kind::Vector(component, count) => (component, !shape.is_array && count == shape.count),
        _ => (ty, !shape.is_array && shape.count == 1),
    };
    let is_kind_right =
        |llvm: Type<'_>| (llvm.is_float(), llvm.is_bool()) == (shape.is_float, shape.is_bool);
    is_count_right
        && matches!(scalar.kind, Kind::Scalar { .. })
        && scalar.llvm.is_some_and(is_kind_right)
}

fn is_of_stage(built_in: BuiltIn, stage: Stage, is_output: bool) -> bool {
    use BuiltIn::*;
    let is_vertex = stage == Stage::Vertex;
    match built_in {
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => {
            is_vertex && !is_output
        }
        Position | PointSize | PrimitiveShadingRateKHR => is_vertex && is_output,
        ClipDistance | CullDistance | Layer | ViewportIndex => is_vertex == is_output,
        FragDepth | FragStencilRefEXT => !is_vertex && is_output,
        SampleMask => !is_vertex,
        ViewIndex => !is_output,
        _ => !is_vertex && !is_output,
    }
}
