//! Builds the code of vectorised image calls.
//!
//! Calls that are alike share a routine, which works on one or two registers of lanes. So thirteen taps
//! take little longer to compile than one. A call that is alone or short is built in place.

use super::calls::{Listed, Vectorized};
use super::columns::part;
use super::vectors::Vectors;
use crate::Result;
use crate::abi::ImageDescriptor;
use crate::backend::common::image::{Descriptor, Expr, Operation, States};
use crate::backend::cpu::{Cpu, Isa, costs};
use crate::ir::{Builder, Effects, Function, ImageOp, ImageShape, Type, Value};
use crate::model::{Bound, Unit};

/// A call in the function.
struct Site<'a> {
    instruction: Value<'a>,
    head: Vectorized<'a>,
    call: Listed<'a>,
}

/// What calls must have in common to share code.
#[derive(PartialEq)]
struct Form<'a> {
    op: ImageOp,
    shape: ImageShape,
    result: Type<'a>,
    states: States,
    /// The components of each operand.
    lengths: [usize; 10],
    is_row: bool,
    is_uniform: bool,
    reads_first_level: bool,
}

/// The calls of one form.
struct Group<'a> {
    form: Form<'a>,
    sites: Vec<Site<'a>>,
}

/// The code of a group, for one or two registers of lanes.
///
/// Its inputs are the pointers to the two descriptors, the mask, and the operands' components.
struct Routine<'g, 'a> {
    group: &'g Group<'a>,
    isa: Isa,
    width: u32,
    /// Whether each component is a vector, at any site.
    varies: Vec<bool>,
}

pub fn run(unit: &mut Unit<'_>, function: Function<'_>, cpu: &mut Cpu) -> Result<()> {
    let (b, apart) = (Builder::new(function.module()), Builder::new(function.module()));
    for group in &find_groups(function, &unit.options.bound) {
        let routine = Routine::new(group, cpu.isa);
        let shared = routine.is_worth_sharing().then(|| routine.define(&apart)).transpose()?;
        if shared.is_some() {
            // Every vector that outlives a call is spilled, and should lie in one cache line.
            function.add_attribute("alignstack", 4 * u64::from(cpu.isa.lanes()));
        }
        // From the end, so that each split of a block moves few instructions.
        for site in group.sites.iter().rev() {
            let run = |inputs: &[_]| match shared {
                Some(function) => {
                    Ok(Some(b.call(function, inputs)).filter(|it| !it.ty().is_void()))
                }
                None => routine.build(&b, inputs),
            };
            let on_descriptors =
                |descriptors, mask| routine.in_pieces(&b, site, descriptors, mask, run);
            match b
                .with_control_flow(site.instruction, || site.by_descriptor(&b, on_descriptors))?
            {
                Some(texel) => site.instruction.replace_with(texel),
                None => site.instruction.erase(),
            }
        }
    }
    Ok(())
}

fn find_groups<'a>(function: Function<'a>, bound: &Bound) -> Vec<Group<'a>> {
    let mut groups = Vec::<Group<'a>>::new();
    for instruction in function.instructions() {
        let Some((head, call)) = Vectorized::of(instruction) else { continue };
        let site = Site { instruction, head, call };
        let form = site.form(bound);
        match groups.iter_mut().find(|group| group.form == form) {
            Some(group) => group.sites.push(site),
            None => groups.push(Group { form, sites: vec![site] }),
        }
    }
    groups
}

impl<'a> Site<'a> {
    fn components(&self) -> impl Iterator<Item = Value<'a>> {
        self.call.operands.clone().into_slots().into_iter().flatten().flatten()
    }

    fn form(&self, bound: &Bound) -> Form<'a> {
        let (call, is_row) = (&self.call, self.head.is_row);
        Form {
            op: call.op,
            shape: call.shape,
            result: self.instruction.ty(),
            states: States::of(call, bound),
            lengths: call.operands.clone().into_slots().map(|list| list.map_or(0, |it| it.len())),
            is_row,
            is_uniform: !is_row && self.components().all(|it| !it.ty().is_vector()),
            reads_first_level: call.operands.sampler.is_none()
                && call.operands.lod.as_ref().is_some_and(|lod| lod[0].is_zero()),
        }
    }

    /// Runs `action` once for each two descriptors that active lanes name, with those lanes.
    fn by_descriptor(
        &self,
        b: &'a Builder<'a>,
        action: impl FnOnce([Value<'a>; 2], Value<'a>) -> Result<Option<Value<'a>>>,
    ) -> Result<Option<Value<'a>>> {
        let (call, Vectorized { mask, arrays, .. }) = (&self.call, self.head);
        let handles = [call.image, call.operands.sampler.unwrap_or(call.image)];
        let elements = handles.map(|handle| Expr { b, value: handle.element });
        let descriptors = |elements: [Expr<'a>; 2]| {
            let offset =
                |at: usize| elements[at].resize(b.i64()) * size_of::<ImageDescriptor>() as i32;
            [0, 1].map(|at| b.offset(arrays[at], offset(at).value))
        };
        if !elements.iter().any(|element| element.is_vector()) {
            return action(descriptors(elements), mask);
        }
        let (ty, width) = (self.instruction.ty(), mask.ty().lanes());
        let initial: Vec<_> =
            [mask].into_iter().chain((!ty.is_void()).then(|| ty.zero())).collect();
        let mut outcome = Ok(());
        let round = |carried: &[Value<'a>]| {
            let left = Expr { b, value: carried[0] };
            let lane = b.math("cttz", &[left.bits().value, b.flag(true)]);
            let chosen =
                elements.map(|all| all.with(b.extract_element(all.spread(width).value, lane)));
            let alike = left & elements[0].equals(chosen[0]) & elements[1].equals(chosen[1]);
            let texel = action(descriptors(chosen), alike.value).unwrap_or_else(|error| {
                outcome = Err(error);
                carried.get(1).copied()
            });
            let texel =
                texel.map(|new| b.select(b.concatenate(vec![alike.value; 4]), new, carried[1]));
            let left = left & !alike;
            ([left.value].into_iter().chain(texel).collect(), left.any().value)
        };
        let any = Expr { b, value: mask }.any().value;
        let last = b.if_else(any, || b.do_while(&initial, round), || initial.clone());
        outcome.map(|()| last.get(1).copied())
    }
}

impl<'g, 'a> Routine<'g, 'a> {
    fn new(group: &'g Group<'a>, isa: Isa) -> Self {
        let mut varies = vec![false; group.form.lengths.iter().sum()];
        for (index, component) in group.sites.iter().flat_map(|site| site.components().enumerate())
        {
            varies[index] |= component.ty().is_vector();
        }
        let width = group.sites[0].head.mask.ty().lanes().min(2 * isa.lanes());
        Self { group, isa, width, varies }
    }

    fn is_worth_sharing(&self) -> bool {
        let Group { form, sites } = self.group;
        let Site { call, head, .. } = &sites[0];
        let copies = sites.len() * (head.mask.ty().lanes() / self.width) as usize;
        let size = match form.op {
            _ if form.states.formats(call).len() != 1 => return copies > 1,
            _ if form.is_row && self.isa.has_mask_registers() => costs::ROW_SIZE,
            ImageOp::Sample if form.states.may_blend() => costs::FILTER_SIZE,
            ImageOp::Gather(_) => costs::GATHER_SIZE,
            _ => costs::TEXEL_SIZE,
        };
        let registers = self.width.div_ceil(self.isa.lanes()) as usize;
        copies > 1 && copies * registers * size > costs::IMAGE_CODE_IN_PLACE
    }

    fn define(&self, b: &'a Builder<'a>) -> Result<Function<'a>> {
        let site = &self.group.sites[0];
        let of_component = |(component, &varies): (Value<'a>, &bool)| match component.ty().scalar()
        {
            ty if varies => ty.vector(self.width),
            ty => ty,
        };
        let pointer = site.head.arrays[0].ty();
        let mut types = vec![pointer, pointer, b.bool().vector(self.width)];
        types.extend(site.components().zip(&self.varies).map(of_component));
        let (result, effects) = match self.group.form.result.scalar() {
            void if void.is_void() => (void, Effects::WritesAnything),
            channel => (channel.vector(4 * self.width), Effects::ReadsAnything),
        };
        let function = b.add_routine("image", effects, result.function(&types, false));
        b.move_to_end(function.append_block());
        b.ret(self.build(b, &function.parameters())?);
        Ok(function)
    }

    /// Builds it at the end of a block. Gives the vectors of the four channels, joined.
    fn build(&self, b: &'a Builder<'a>, inputs: &[Value<'a>]) -> Result<Option<Value<'a>>> {
        let (Group { form, sites }, width) = (self.group, self.width);
        let mut components = inputs[3..].iter().map(|&value| Expr { b, value });
        let mut call = sites[0]
            .call
            .clone()
            .map(|list| components.by_ref().take(list.len()).collect::<Vec<_>>());
        call.operands.lod.take_if(|_| form.reads_first_level);
        let x = call.operands.coordinates.iter_mut().flatten().next().filter(|_| form.is_row);
        let lanes = Value::const_vector(&(0..width).map(|lane| b.u32(lane)).collect::<Vec<_>>());
        let first_x = x.map(|x| std::mem::replace(x, *x + x.with(lanes)));
        let wanted = sites.iter().fold(0, |bits, site| bits | site.head.wanted);
        let wanted = std::array::from_fn(|channel| wanted >> channel & 1 != 0);
        let channels = Operation {
            call: &call,
            view: Descriptor::At(b, inputs[0]),
            sampler: call.operands.sampler.map(|_| Descriptor::At(b, inputs[1])),
            states: &form.states,
            lanes: &Vectors { isa: self.isa, width, mask: Expr { b, value: inputs[2] }, first_x },
            ty: form.result.scalar(),
            wanted,
        }
        .build()?;
        let vector = |(channel, wanted): (Expr<'a>, bool)| match channel.spread(width).value {
            vector if wanted => vector,
            vector => vector.ty().poison(),
        };
        let vectors: Vec<_> = channels.into_iter().zip(wanted).map(vector).collect();
        Ok((!vectors.is_empty()).then(|| b.concatenate(vectors)))
    }

    /// Has `run` work on each such part of a site's lanes, and puts their channels together.
    fn in_pieces(
        &self,
        b: &'a Builder<'a>,
        site: &Site<'a>,
        descriptors: [Value<'a>; 2],
        mask: Value<'a>,
        run: impl Fn(&[Value<'a>]) -> Result<Option<Value<'a>>>,
    ) -> Result<Option<Value<'a>>> {
        let (width, mut texels) = (self.width, Vec::new());
        for piece in 0..mask.ty().lanes() / width {
            let input = |(index, value): (usize, Value<'a>)| match (Expr { b, value }) {
                // An inactive lane may hold poison, and code branches on what all lanes hold.
                _ if value.ty().is_vector() => b.freeze(part(b, value, piece, width)),
                x if index == 0 && site.head.is_row => (x + (piece * width) as i32).value,
                scalar => scalar.spread(if self.varies[index] { width } else { 1 }).value,
            };
            let start = descriptors.into_iter().chain([part(b, mask, piece, width)]);
            let inputs: Vec<_> = start.chain(site.components().enumerate().map(input)).collect();
            texels.extend(run(&inputs)?);
        }
        let pieces_of = |channel| texels.iter().map(move |&texel| part(b, texel, channel, width));
        Ok(match texels[..] {
            [] | [_] => texels.first().copied(),
            _ => Some(b.concatenate((0..4).flat_map(pieces_of).collect::<Vec<_>>())),
        })
    }
}
