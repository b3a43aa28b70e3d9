//! The inputs and outputs of a shader.
//!
//! Each variable is private memory. The entry function fills the inputs before its first block, and
//! hands on the outputs after its last, so the rest of the reader treats them as any variable.

use super::decorations::Decorations;
use super::pointer::Pointer;
use super::{Flags, Id, Instruction, Kind, Operand, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{Interpolation, Position, Sampling, Slot, StageCall, Type, Value};
use crate::model::{Interface, Number, Stage, Varying};
use crate::{Error, Result, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Op, StorageClass};
use std::rc::Rc;

/// A part of a variable that the pipeline knows by itself.
pub struct Port<'a> {
    ty: Ty<'a>,
    /// Its bytes from the start of the variable.
    offset: u32,
    place: Place,
}

enum Place {
    /// A scalar or vector. A per-vertex input has a port for each vertex.
    Located {
        varying: Varying,
        vertex: u32,
    },
    BuiltIn(BuiltIn, Sampling),
}

/// The inputs and outputs that the shader uses.
#[derive(Default)]
pub struct Ports<'a> {
    by_variable: FxHashMap<Id, Rc<[Port<'a>]>>,
    outputs: Vec<(Id, Pointer<'a>)>,
    /// The slots and blend indices that outputs have taken.
    taken: FxHashSet<((u32, u32), u32)>,
}

/// Where an input is read, other than where it is declared to be.
#[derive(Clone, Copy)]
pub enum Probe<'a> {
    At(Position<'a>),
    Vertex(u32),
}

/// What a walk over a variable's type hands down to each part.
#[derive(Clone)]
struct Part<'a> {
    ty: Ty<'a>,
    offset: u32,
    name: String,
    decorations: Decorations,
    vertex: u32,
    is_used: bool,
}

/// The walk over one variable.
struct Walk<'a> {
    variable: Id,
    is_output: bool,
    next_location: Option<u32>,
    ports: Vec<Port<'a>>,
}

impl<'a> Translator<'a> {
    /// What a graphics stage reflects. A compute shader has none.
    pub(super) fn interface(&mut self) -> Result<&mut Interface> {
        let interface = self.reflection.graphics.as_mut();
        interface.ok_or_else(|| invalid!("an Input variable is not a built-in"))
    }

    /// Gives the parts of an `Input` or `Output` variable their places.
    pub(super) fn declare_ports(&mut self, id: Id, class: StorageClass, ty: Ty<'a>) -> Result<()> {
        ty.check_fits_variable()?;
        let decorations = self.index.decorations(id);
        let is_output = class == StorageClass::Output;
        let mut walk = Walk { variable: id, is_output, next_location: None, ports: Vec::new() };
        let (name, is_used) = (self.index.name(id, None), self.usage.names_part(id, None));
        let whole = Part { ty, offset: 0, name, decorations, vertex: 0, is_used };
        let members =
            if let Kind::Struct(members) = ty.without_arrays().kind { members } else { &[] };
        let mut all_flags =
            members.iter().map(|it| it.decorations.flags).chain([decorations.flags]);
        walk.next_location = decorations.location;
        if all_flags.any(|flags| flags.contains(Flags::PER_VERTEX))
            && decorations.built_in.is_none()
        {
            let Kind::Array(element, vertices @ 1..=3) = ty.kind else {
                return Err(invalid!("a per-vertex input is not an array of up to three"));
            };
            for vertex in 0..vertices {
                let offset = vertex * element.natural_stride();
                walk.next_location = decorations.location;
                self.walk(&mut walk, Part { ty: element, offset, vertex, ..whole.clone() }, false)?;
            }
        } else {
            self.walk(&mut walk, whole, true)?;
        }
        self.ports.by_variable.insert(id, walk.ports.into());
        Ok(())
    }

    fn walk(&mut self, walk: &mut Walk<'a>, part: Part<'a>, is_whole: bool) -> Result<()> {
        self.charge(1 + part.name.len() as u64 / 64)?;
        if part.decorations.flags.contains(Flags::INVARIANT) && walk.is_output && part.is_used {
            (self.interface()?.invariant, self.fuses_nothing) = (true, true);
        }
        if let Some(code) = part.decorations.built_in {
            return if part.is_used { self.add_built_in_port(walk, &part, code) } else { Ok(()) };
        }
        if !part.ty.is_aggregate() {
            return self.add_located_port(walk, part);
        }
        for index in 0..part.ty.part_count() {
            let is_used =
                part.is_used && (!is_whole || self.usage.names_part(walk.variable, Some(index)));
            let mut inner = Part { ty: part.ty.part(index)?, is_used, ..part.clone() };
            if let Kind::Struct(members) = part.ty.kind {
                let member = &members[index as usize];
                let name = self.index.name(part.ty.id, Some(index));
                inner.name =
                    if part.name.is_empty() { name } else { format!("{}.{name}", part.name) };
                inner.offset += member.natural_offset;
                inner.decorations.merge(member.decorations);
                walk.next_location = member.decorations.location.or(walk.next_location);
            } else {
                inner.name = format!("{}[{index}]", part.name);
                inner.offset += index * inner.ty.natural_stride();
            }
            self.walk(walk, inner, false)?;
        }
        Ok(())
    }

    fn add_built_in_port(&mut self, walk: &mut Walk<'a>, part: &Part<'a>, code: u32) -> Result<()> {
        let built_in =
            BuiltIn::from_u32(code).ok_or_else(|| invalid!("{code} is not a built-in"))?;
        let sampling = sampling(part.decorations.flags);
        if self.shader.stage != Stage::Compute {
            self.declare_stage_built_in(built_in, part.ty, walk.is_output, sampling)?;
        }
        let place = Place::BuiltIn(built_in, sampling);
        walk.ports.push(Port { ty: part.ty, offset: part.offset, place });
        Ok(())
    }

    fn add_located_port(&mut self, walk: &mut Walk<'a>, part: Part<'a>) -> Result<()> {
        self.interface()?;
        let Part { ty, offset, name, decorations, vertex, is_used } = part;
        let described = || self.index.describe(walk.variable);
        let location = walk.next_location;
        let location = location.ok_or_else(|| invalid!("{} has no Location", described()))?;
        let held = self.port_type(ty)?;
        let (bits, component) = (held.scalar().bits(), decorations.component.unwrap_or(0));
        let width = held.lanes() * bits.div_ceil(32);
        let fits = component < 4 && (component + width <= 4 || (component == 0 && bits == 64));
        ensure!(
            fits && (bits < 64 || component % 2 == 0),
            "{} does not fit its Component",
            described()
        );
        limits::LOCATIONS.check(u64::from(location) + u64::from(width.div_ceil(4)))?;
        walk.next_location = Some(location + width.div_ceil(4));

        let is_interpolated = (self.shader.stage == Stage::Fragment) != walk.is_output;
        let flags = if is_interpolated { decorations.flags } else { Flags::empty() };
        let varying = Varying {
            name,
            location,
            component,
            components: held.lanes(),
            number: number(ty),
            bits,
            interpolation: interpolation(flags, is_interpolated, held),
            sampling: sampling(flags),
            index: decorations.index.unwrap_or(0),
        };
        if walk.is_output {
            ensure!(varying.index < 2, "the Index of {} is not 0 or 1", described());
            let is_alone =
                varying.slots().all(|slot| self.ports.taken.insert((slot, varying.index)));
            ensure!(is_alone, "{} overlaps another output", self.index.describe(walk.variable));
        }
        let interface = self.interface()?;
        if walk.is_output {
            interface.outputs.push(varying.clone());
        } else if is_used && vertex == 0 {
            interface.per_sample |= varying.sampling == Sampling::Sample;
            interface.inputs.push(varying.clone());
        }
        if is_used {
            walk.ports.push(Port { ty, offset, place: Place::Located { varying, vertex } });
        }
        Ok(())
    }

    /// The numbers in a port.
    fn port_type(&self, ty: Ty<'a>) -> Result<Type<'a>> {
        match (ty.kind, ty.llvm) {
            (Kind::Pointer(StorageClass::PhysicalStorageBuffer, _), _) => Ok(self.b.i64()),
            _ if ty.is_long_vector() => {
                Err(Error::unsupported("a long vector as an input or output"))
            }
            (Kind::Scalar { .. } | Kind::Vector(..), Some(llvm)) if !llvm.scalar().is_bool() => {
                Ok(llvm)
            }
            _ => Err(invalid!("an input or output cannot hold the type %{}", ty.id)),
        }
    }

    /// The ports of a variable, counted as work.
    fn ports_in(&mut self, variable: Id) -> Result<Rc<[Port<'a>]>> {
        let ports = self.ports.by_variable.get(&variable).cloned();
        let ports = ports.ok_or_else(|| invalid!("%{variable} is not an input or output"))?;
        self.charge(4 * ports.len() as u64)?;
        Ok(ports)
    }

    /// Gives `memory` the value of an `Input` variable.
    pub(super) fn fill_input(
        &mut self,
        variable: Id,
        memory: &Pointer<'a>,
        probe: Option<Probe<'a>>,
    ) -> Result<()> {
        for port in self.ports_in(variable)?.iter() {
            let pointer = port.within(memory);
            match port.place {
                Place::BuiltIn(built_in, sampling) => {
                    self.fill_built_in(&pointer, built_in, sampling, probe)?
                }
                Place::Located { ref varying, vertex } => {
                    let value = self.read_varying(varying, self.port_type(port.ty)?, vertex, probe);
                    self.write_value(&pointer, value)?
                }
            }
        }
        Ok(())
    }

    fn read_varying(
        &self,
        varying: &Varying,
        ty: Type<'a>,
        vertex: u32,
        probe: Option<Probe<'a>>,
    ) -> Value<'a> {
        let (b, scalar) = (self.b, ty.scalar());
        let word = if scalar.is_float() && varying.bits < 64 { b.f32() } else { b.i32() };
        let read = |(location, component)| {
            let slot = Slot { location, component };
            let call = match (varying.interpolation, probe) {
                _ if self.shader.stage == Stage::Vertex => StageCall::Input(slot),
                (Interpolation::PerVertex, Some(Probe::Vertex(at))) => {
                    StageCall::InputOfVertex(slot, at)
                }
                (Interpolation::PerVertex, _) => StageCall::InputOfVertex(slot, vertex),
                (Interpolation::Flat, _) => StageCall::Input(slot),
                (mode, Some(Probe::At(position))) => StageCall::Interpolate(slot, mode, position),
                (mode, _) => StageCall::Interpolate(slot, mode, Position::Fixed(varying.sampling)),
            };
            call.build(b, word)
        };
        let words: Vec<_> = varying.slots().map(read).collect();
        let numbers = words.chunks(varying.bits.div_ceil(32) as usize).map(|words| match words {
            &[only] => self.b.resize_number(only, scalar, false),
            pair => b.bitcast(b.vector(pair), scalar),
        });
        b.vector(&numbers.collect::<Vec<_>>())
    }

    /// What the pointer `id`, which leads into an input, holds at another place of the primitive.
    pub(super) fn probe_input(&mut self, id: Id, probe: Probe<'a>) -> Result<Operand<'a>> {
        self.expect_fragment()?;
        let (mut pointer, variable) =
            (self.pointer(id)?, self.index.definition(self.usage.root(id))?);
        if variable.op != Op::Variable {
            return Err(Error::unsupported("interpolating through a copy of a pointer"));
        }
        let (class, ty) = self.held_type(variable)?;
        ensure!(class == StorageClass::Input, "%{id} does not point to an input");
        // The whole variable is read again, as an index may vary. What is not picked is dead code.
        let copy = self.temporary(ty)?;
        self.fill_input(variable.id, &copy, Some(probe))?;
        pointer.base = copy.base;
        self.load(&pointer)
    }

    pub(super) fn add_output(&mut self, variable: Instruction<'a>, memory: Pointer<'a>) {
        self.ports.outputs.push((variable.id, memory));
    }

    /// Ends the entry function of a graphics stage: hands on what the outputs hold.
    pub(super) fn write_outputs(&mut self) -> Result<()> {
        for (variable, memory) in std::mem::take(&mut self.ports.outputs) {
            for port in self.ports_in(variable)?.iter() {
                let pointer = port.within(&memory);
                match port.place {
                    Place::BuiltIn(built_in, _) => self.write_built_in(&pointer, built_in)?,
                    Place::Located { ref varying, .. } => {
                        let value = self.read_value(&pointer, self.port_type(port.ty)?)?;
                        self.write_varying(varying, value)
                    }
                }
            }
        }
        Ok(())
    }

    fn write_varying(&self, varying: &Varying, value: Value<'a>) {
        let b = self.b;
        let words = b.lanes(value).into_iter().flat_map(|number| match varying.bits {
            64 => b.lanes(b.bitcast(number, b.i32().vector(2))),
            _ => {
                let word = if number.ty().is_float() { b.f32() } else { b.i32() };
                vec![self.b.resize_number(number, word, varying.number == Number::Signed)]
            }
        });
        for ((location, component), value) in varying.slots().zip(words) {
            let slot = Slot { location, component };
            StageCall::Output { slot, index: varying.index, value }.build(b, b.void());
        }
    }
}

impl<'a> Port<'a> {
    fn within(&self, variable: &Pointer<'a>) -> Pointer<'a> {
        variable.retyped(self.ty).plus(self.offset.into())
    }
}

pub fn number(ty: &super::types::TypeInfo<'_>) -> Number {
    match ty.llvm {
        Some(llvm) if llvm.scalar().is_float() => Number::Float,
        _ if ty.is_signed() => Number::Signed,
        _ => Number::Unsigned,
    }
}

fn interpolation(flags: Flags, is_interpolated: bool, ty: Type<'_>) -> Interpolation {
    let is_blendable = ty.scalar().is_float() && ty.scalar().bits() < 64;
    match flags {
        _ if flags.intersects(Flags::PER_VERTEX | Flags::EXPLICIT) => Interpolation::PerVertex,
        _ if flags.contains(Flags::FLAT) || (is_interpolated && !is_blendable) => {
            Interpolation::Flat
        }
        _ if flags.contains(Flags::NO_PERSPECTIVE) => Interpolation::Linear,
        _ => Interpolation::Smooth,
    }
}

fn sampling(flags: Flags) -> Sampling {
    match flags {
        _ if flags.contains(Flags::SAMPLE) => Sampling::Sample,
        _ if flags.contains(Flags::CENTROID) => Sampling::Centroid,
        _ => Sampling::Center,
    }
}
