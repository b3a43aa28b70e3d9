//! The calls of vertex and fragment shaders, as one enumeration that is built into a call and read
//! back from it. See `docs/ir.md`.

use super::{Builder, Call, Function, Type, Value};
use serde::{Deserialize, Serialize};
use spirv::BuiltIn;

/// How a fragment's input comes from the values at the vertices.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Interpolation {
    /// With perspective.
    #[default]
    Smooth,
    /// Without: `NoPerspective`.
    Linear,
    /// It is that of the provoking vertex.
    Flat,
    /// The shader reads the value of each vertex.
    PerVertex,
}

/// Where in a pixel an input is interpolated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sampling {
    /// At its middle.
    #[default]
    Center,
    /// At a place that the primitive covers.
    Centroid,
    /// At the sample that is being shaded.
    Sample,
}

/// What becomes of a fragment that is discarded. None of them writes anything afterwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Discard {
    /// `OpTerminateInvocation`: it ends.
    Terminate,
    /// `OpKill`, where it must end.
    Kill,
    /// `OpKill` before a derivative, where it should go on as a helper.
    KillAsHelper,
    /// It goes on as a helper.
    Demote,
}

impl Discard {
    pub fn keeps_helper(self) -> bool {
        matches!(self, Self::KillAsHelper | Self::Demote)
    }
}

/// One of the four 32-bit components of a location.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub location: u32,
    pub component: u32,
}

/// Where an input is interpolated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position<'c> {
    Fixed(Sampling),
    /// At the sample of this number.
    Sample(Value<'c>),
    /// So many pixels from the centre, along x and y.
    Offset([Value<'c>; 2]),
}

/// A call that only vertex and fragment shaders make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StageCall<'c> {
    /// A vertex's attribute, or a fragment's flat input.
    Input(Slot),
    /// What one vertex of the primitive gave.
    InputOfVertex(Slot, u32),
    Interpolate(Slot, Interpolation, Position<'c>),
    /// One component or element of a built-in input.
    BuiltIn(BuiltIn, u32),
    Output {
        slot: Slot,
        index: u32,
        value: Value<'c>,
    },
    BuiltInOutput {
        built_in: BuiltIn,
        index: u32,
        value: Value<'c>,
    },
    /// Axis 0 is x.
    Derivative {
        value: Value<'c>,
        axis: u32,
        fine: bool,
    },
    /// The value of the lane whose place in the quad differs in these bits.
    QuadSwap(Value<'c>, u32),
    /// The value of one lane of the quad.
    QuadBroadcast {
        value: Value<'c>,
        lane: Value<'c>,
    },
    /// Discards the fragment if the condition holds.
    Discard(Value<'c>, Discard),
    IsHelper,
}

impl<'c> StageCall<'c> {
    pub fn build(self, b: &Builder<'c>, result: Type<'c>) -> Value<'c> {
        let at = |slot: Slot, rest: &[Value<'c>]| {
            [&[b.u32(slot.location), b.u32(slot.component)], rest].concat()
        };
        let (call, arguments) = match self {
            Self::Input(slot) => (Call::Input, at(slot, &[])),
            Self::InputOfVertex(slot, vertex) => (Call::InputOfVertex, at(slot, &[b.u32(vertex)])),
            Self::Interpolate(slot, mode, position) => {
                let mode = b.u32(mode as u32);
                match position {
                    Position::Fixed(it) => (Call::Interpolate, at(slot, &[mode, b.u32(it as u32)])),
                    Position::Sample(it) => (Call::InterpolateAtSample, at(slot, &[mode, it])),
                    Position::Offset([x, y]) => {
                        (Call::InterpolateAtOffset, at(slot, &[mode, x, y]))
                    }
                }
            }
            Self::BuiltIn(built_in, index) => {
                (Call::BuiltIn, vec![b.u32(built_in as u32), b.u32(index)])
            }
            Self::Output { slot, index, value } => (Call::Output, at(slot, &[b.u32(index), value])),
            Self::BuiltInOutput { built_in, index, value } => {
                (Call::BuiltInOutput, vec![b.u32(built_in as u32), b.u32(index), value])
            }
            Self::Derivative { value, axis, fine } => {
                (Call::Derivative, vec![value, b.u32(axis), b.u32(fine.into())])
            }
            Self::QuadSwap(value, mask) => (Call::QuadSwap, vec![value, b.u32(mask)]),
            Self::QuadBroadcast { value, lane } => (Call::QuadBroadcast, vec![value, lane]),
            Self::Discard(condition, kind) => (Call::Discard, vec![condition, b.u32(kind as u32)]),
            Self::IsHelper => (Call::IsHelper, Vec::new()),
        };
        b.llpc(call, result, &arguments)
    }

    /// The call that `instruction` makes, if it is one of these.
    pub fn of(instruction: Value<'c>) -> Option<Self> {
        let call = Call::of(instruction).filter(|call| call.is_of_graphics())?;
        let operands = instruction.operands();
        let value = |at: usize| operands.get(at).copied();
        let code = |at: usize| Some(value(at)?.as_u64()? as u32);
        let slot = || Some(Slot { location: code(0)?, component: code(1).filter(|&it| it < 4)? });
        let built_in = || BuiltIn::from_u32(code(0)?);
        let interpolate = |position| {
            let mode =
                [Interpolation::Smooth, Interpolation::Linear].get(code(2)? as usize).copied();
            Some(Self::Interpolate(slot()?, mode?, position))
        };
        Some(match call {
            Call::Input => Self::Input(slot()?),
            Call::InputOfVertex => Self::InputOfVertex(slot()?, code(2)?),
            Call::Interpolate => interpolate(Position::Fixed(Sampling::from_code(code(3)?)?))?,
            Call::InterpolateAtSample => interpolate(Position::Sample(value(3)?))?,
            Call::InterpolateAtOffset => interpolate(Position::Offset([value(3)?, value(4)?]))?,
            Call::BuiltIn => Self::BuiltIn(built_in()?, code(1)?),
            Call::Output => Self::Output { slot: slot()?, index: code(2)?, value: value(3)? },
            Call::BuiltInOutput => {
                Self::BuiltInOutput { built_in: built_in()?, index: code(1)?, value: value(2)? }
            }
            Call::Derivative => {
                let axis = code(1).filter(|&axis| axis < 2)?;
                Self::Derivative { value: value(0)?, axis, fine: code(2)? != 0 }
            }
            Call::QuadSwap => Self::QuadSwap(value(0)?, code(1).filter(|it| (1..4).contains(it))?),
            Call::QuadBroadcast => Self::QuadBroadcast { value: value(0)?, lane: value(1)? },
            Call::Discard => {
                use Discard::*;
                let kind = [Terminate, Kill, KillAsHelper, Demote].get(code(1)? as usize).copied();
                Self::Discard(value(0)?, kind?)
            }
            Call::IsHelper => Self::IsHelper,
            _ => return None,
        })
    }

    /// Each of these calls in `function` with its instruction, in order.
    pub fn all_in(function: Function<'c>) -> Vec<(Self, Value<'c>)> {
        let instructions = function.instructions().into_iter();
        instructions.filter_map(|call| Some((Self::of(call)?, call))).collect()
    }
}

impl Sampling {
    pub(crate) fn from_code(code: u32) -> Option<Self> {
        [Self::Center, Self::Centroid, Self::Sample].get(code as usize).copied()
    }
}

/// The type of a built-in that only vertex and fragment shaders have.
#[derive(Debug, Clone, Copy)]
pub struct BuiltInShape {
    pub is_float: bool,
    /// The calls give it as an `i32`.
    pub is_bool: bool,
    pub is_array: bool,
    /// Its components, or the most elements that count.
    pub count: u32,
}

impl BuiltInShape {
    /// The clip and cull distances of a vertex, together.
    pub const MOST_DISTANCES: u32 = 8;

    pub fn of(built_in: BuiltIn) -> Option<Self> {
        use BuiltIn::*;
        let int = Self { is_float: false, is_bool: false, is_array: false, count: 1 };
        let floats = |count| Self { is_float: true, count, ..int };
        Some(match built_in {
            VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex => int,
            Layer | ViewportIndex | PrimitiveId | SampleId | FragStencilRefEXT => int,
            PrimitiveShadingRateKHR | ShadingRateKHR => int,
            FrontFacing | HelperInvocation | FullyCoveredEXT => Self { is_bool: true, ..int },
            SampleMask => Self { is_array: true, ..int },
            ClipDistance | CullDistance => Self { is_array: true, ..floats(Self::MOST_DISTANCES) },
            PointSize | FragDepth => floats(1),
            PointCoord | SamplePosition => floats(2),
            BaryCoordSmoothAMD | BaryCoordSmoothCentroidAMD | BaryCoordSmoothSampleAMD => floats(2),
            BaryCoordNoPerspAMD | BaryCoordNoPerspCentroidAMD | BaryCoordNoPerspSampleAMD => {
                floats(2)
            }
            BaryCoordKHR | BaryCoordNoPerspKHR | BaryCoordPullModelAMD => floats(3),
            Position | FragCoord => floats(4),
            _ => return None,
        })
    }

    pub fn is_barycentric(built_in: BuiltIn) -> bool {
        matches!(built_in, BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR)
    }

    /// The index of the first of `BaryCoordKHR`'s weights, when they are taken at `sampling`.
    pub fn first_weight(sampling: Sampling) -> u32 {
        4 * sampling as u32
    }
}
