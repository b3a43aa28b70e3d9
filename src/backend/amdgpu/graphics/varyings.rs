//! What goes from the vertex shader to the fragment shader, and in which parameter.
//!
//! A *parameter* is four dwords that each vertex writes. An *attribute* is the fragment shader's view
//! of one, in one way of interpolation. Only what is read travels, and no constant or copy does.

use crate::backend::amdgpu::Plan;
use crate::ir::{
    Builder, Function, Interpolation, Module, Position, Sampling, Slot, StageCall, Value,
};
use crate::model::Unit;
use crate::{Error, Result};
use rustc_hash::FxHashMap;
use spirv::BuiltIn;
use std::collections::{BTreeMap, BTreeSet};

const MAX_PARAMETERS: usize = 32;

/// PAL's name for a built-in among locations is its number plus this.
const BUILT_IN_LOCATIONS: u32 = 0x8000;
/// An array of distances goes on so many locations later.
const BUILT_IN_STRIDE: u32 = 0x1000;

pub type Parameter = [Option<Slot>; 4];

/// What a stage knows of the other.
#[derive(Default)]
pub enum Partner {
    /// Nothing, so each location keeps a parameter of its own.
    #[default]
    Unknown,
    /// The vertex shader's outputs.
    Writes(BTreeMap<Slot, Origin>),
    /// The parameters that the fragment shader reads.
    Reads(Vec<Parameter>),
}

/// Where the value of an output can be had.
#[derive(Clone, Copy)]
pub enum Origin {
    Constant(u64),
    /// The first output with that value.
    Slot(Slot),
}

/// How the hardware sets an attribute up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Interpolated,
    Flat,
    PerVertex,
    /// The rasteriser makes it, from no parameter.
    PointCoord,
}

/// The place of a built-in that travels as other varyings do.
pub fn slot_of(built_in: BuiltIn, index: u32) -> Slot {
    let location = BUILT_IN_LOCATIONS + built_in as u32 + index / 4 * BUILT_IN_STRIDE;
    Slot { location, component: index % 4 }
}

/// The same read, with such a built-in as a location.
pub fn as_location(call: StageCall<'_>) -> StageCall<'_> {
    use BuiltIn::{ClipDistance, CullDistance, PointCoord, PrimitiveId, ViewportIndex};
    match call {
        StageCall::BuiltIn(it @ (PrimitiveId | ViewportIndex), _) => {
            StageCall::Input(slot_of(it, 0))
        }
        StageCall::BuiltIn(it @ (ClipDistance | CullDistance | PointCoord), index) => {
            let center = Position::Fixed(Sampling::Center);
            StageCall::Interpolate(slot_of(it, index), Interpolation::Smooth, center)
        }
        _ => call,
    }
}

/// The varying that a fragment shader's call reads.
pub fn read_by(call: StageCall<'_>) -> Option<(Kind, Slot)> {
    let point_coord = slot_of(BuiltIn::PointCoord, 0).location;
    match as_location(call) {
        StageCall::Input(slot) => Some((Kind::Flat, slot)),
        StageCall::InputOfVertex(slot, _) => Some((Kind::PerVertex, slot)),
        StageCall::Interpolate(slot, ..) if slot.location == point_coord => {
            Some((Kind::PointCoord, slot))
        }
        StageCall::Interpolate(slot, ..) => Some((Kind::Interpolated, slot)),
        _ => None,
    }
}

/// The varying that a vertex shader's call writes.
pub fn written_by(call: StageCall<'_>) -> Option<(Slot, Value<'_>)> {
    use BuiltIn::{ClipDistance, CullDistance, Layer, ViewportIndex};
    match call {
        StageCall::Output { slot, value, .. } => Some((slot, value)),
        StageCall::BuiltInOutput { built_in, index, value } => {
            let travels = matches!(built_in, ClipDistance | CullDistance | Layer | ViewportIndex);
            travels.then(|| (slot_of(built_in, index), value))
        }
        _ => None,
    }
}

/// The varyings that a lowered vertex shader can give.
pub fn offered(module: Module<'_>) -> BTreeMap<Slot, Origin> {
    let calls = module.functions().into_iter().flat_map(StageCall::all_in);
    let mut first_with = FxHashMap::default();
    let outputs = calls.filter_map(|(call, _)| written_by(call)).map(|(slot, value)| {
        let first = *first_with.entry(value).or_insert(slot);
        (slot, value.as_bits().map_or(Origin::Slot(first), Origin::Constant))
    });
    let primitive_id = slot_of(BuiltIn::PrimitiveId, 0);
    outputs.chain([(primitive_id, Origin::Slot(primitive_id))]).collect()
}

/// Removes the outputs that nothing reads, and has inputs read their origins. What was never written
/// reads as 0.
pub fn link(unit: &mut Unit<'_>, function: Function<'_>, plan: &mut Plan) -> Result<()> {
    let b = Builder::new(function.module());
    for instruction in function.instructions() {
        let Some(call) = StageCall::of(instruction) else { continue };
        match (&plan.around.partner, call) {
            (Partner::Reads(parameters), StageCall::Output { slot, .. })
                if !parameters.as_flattened().contains(&Some(slot)) =>
            {
                instruction.erase();
                unit.follow_up = Some("function(adce)");
            }
            (Partner::Writes(origins), _) => {
                let read = read_by(call).filter(|(kind, _)| *kind != Kind::PointCoord);
                let Some((_, slot)) = read else { continue };
                b.move_before(instruction);
                let ty = instruction.ty();
                instruction.replace_with(match origins.get(&slot) {
                    None => ty.zero(),
                    Some(&Origin::Constant(bits)) => ty.with_bits(bits),
                    Some(&Origin::Slot(first)) if first == slot => continue,
                    Some(&Origin::Slot(first)) => reading(call, first).build(&b, ty),
                });
            }
            _ => {}
        }
    }
    Ok(())
}

fn reading(call: StageCall<'_>, slot: Slot) -> StageCall<'_> {
    match as_location(call) {
        StageCall::InputOfVertex(_, vertex) => StageCall::InputOfVertex(slot, vertex),
        StageCall::Interpolate(_, mode, position) => StageCall::Interpolate(slot, mode, position),
        _ => StageCall::Input(slot),
    }
}

/// One parameter for each location, in ascending order.
pub fn by_location(slots: impl IntoIterator<Item = Slot>) -> Result<Vec<Parameter>> {
    let mut parameters = BTreeMap::<u32, Parameter>::new();
    for slot in slots {
        parameters.entry(slot.location).or_default()[slot.component as usize] = Some(slot);
    }
    check_count(parameters.len())?;
    Ok(parameters.into_values().collect())
}

/// The location that a parameter of [`by_location`] holds.
pub fn location_of(parameter: &Parameter) -> u32 {
    parameter.iter().flatten().next().map_or(0, |slot| slot.location)
}

fn check_count(count: usize) -> Result<()> {
    if count <= MAX_PARAMETERS {
        return Ok(());
    }
    let what = format!("the need for {count} locations of varyings");
    Err(Error::Limit { what, limit: MAX_PARAMETERS as u64 })
}

/// The parameters and the attributes of a fragment shader.
#[derive(Default)]
pub struct Packing {
    pub parameters: Vec<Parameter>,
    /// The kind of each attribute, and its parameter.
    pub attributes: Vec<(Kind, Option<usize>)>,
    /// The attribute and the channel of each varying.
    pub places: BTreeMap<(Kind, Slot), (u32, u32)>,
}

impl Packing {
    pub fn new(reads: &BTreeSet<(Kind, Slot)>, partner: &Partner) -> Result<Self> {
        let mut packing = Self::default();
        let slots = |wanted| reads.iter().filter(move |it| it.0 == wanted).map(|&(_, slot)| slot);
        let kinds = [Kind::Interpolated, Kind::Flat, Kind::PerVertex];
        if matches!(partner, Partner::Unknown) {
            packing.parameters = by_location(kinds.into_iter().flat_map(slots))?;
            for &(kind, slot) in reads.iter().filter(|(kind, _)| kinds.contains(kind)) {
                let holds = |parameter: &Parameter| location_of(parameter) == slot.location;
                let parameter = packing.parameters.iter().position(holds);
                packing.place(kind, slot, parameter, slot.component);
            }
        } else {
            kinds.into_iter().for_each(|kind| packing.append(kind, &Vec::from_iter(slots(kind))));
        }
        for slot in slots(Kind::PointCoord) {
            packing.place(Kind::PointCoord, slot, None, slot.component);
        }
        check_count(packing.attributes.len())?;
        Ok(packing)
    }

    /// Uses the room in the last parameter only where that takes no attribute more.
    fn append(&mut self, kind: Kind, slots: &[Slot]) {
        let room =
            self.parameters.last().map_or(0, |last| last.iter().filter(|it| it.is_none()).count());
        let shares = (1..=room).contains(&(slots.len() % 4));
        let first = self.parameters.len() * 4 - if shares { room } else { 0 };
        for (at, &slot) in (first..).zip(slots) {
            self.parameters.resize(at / 4 + 1, [None; 4]);
            self.parameters[at / 4][at % 4] = Some(slot);
            self.place(kind, slot, Some(at / 4), at as u32 % 4);
        }
    }

    /// Needs the varyings of one attribute to come in a row.
    fn place(&mut self, kind: Kind, slot: Slot, parameter: Option<usize>, channel: u32) {
        if self.attributes.last() != Some(&(kind, parameter)) {
            self.attributes.push((kind, parameter));
        }
        self.places.insert((kind, slot), (self.attributes.len() as u32 - 1, channel));
    }
}
