//! The code of a group of image calls, in place or as a function that they share.

use super::calls::Order;
use super::columns::part;
use super::sites::{Group, Site};
use super::strips::Strip;
use super::vectors::Vectors;
use crate::Result;
use crate::backend::common::image::{Descriptor, Expr, Operation, States};
use crate::backend::cpu::{Isa, costs};
use crate::ir::{Builder, Effects, Function, ImageCall, ImageOp, Value};

/// What the code is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Speed,
    /// Little time in the compiler.
    Brevity,
    /// Serving the taps that their [strips](super::strips) fail, which it fills for later ones.
    Strips,
}

/// The code of a group, for one or two registers of lanes.
///
/// Its inputs are the pointers to the two descriptors, the mask, the operands' components, and the
/// address of the strips if it has any.
pub struct Routine<'g, 'a> {
    group: &'g Group<'a>,
    isa: Isa,
    aim: Aim,
    width: u32,
    /// Whether each component is a vector, at any site.
    varies: Vec<bool>,
    pub is_shared: bool,
}

/// About how many instructions a call takes for a register of lanes, wherever their texels lie.
pub fn size<T>(call: &ImageCall<'_, T>, states: &States) -> usize {
    match call.op {
        _ if states.formats(call).len() != 1 => costs::FILTER_SIZE,
        ImageOp::Sample if states.may_blend() => costs::FILTER_SIZE,
        ImageOp::Gather(_) => costs::GATHER_SIZE,
        _ => costs::TEXEL_SIZE,
    }
}

impl<'g, 'a> Routine<'g, 'a> {
    pub fn new(group: &'g Group<'a>, isa: Isa, aim: Aim) -> Self {
        let mut varies = vec![false; group.form.lengths.iter().sum()];
        for (index, component) in group.sites.iter().flat_map(|site| site.components().enumerate())
        {
            varies[index] |= component.ty().is_vector();
        }
        let lanes = group.sites[0].head.mask.ty().lanes();
        let is_shared = aim == Aim::Strips || is_worth_sharing(group, isa, aim);
        // The result for one register of lanes comes back in registers.
        let is_single = aim == Aim::Strips || (is_shared && isa.has_mask_registers());
        let width = lanes.min(if is_single { isa.lanes() } else { 2 * isa.lanes() });
        Self { group, isa, aim, width, varies, is_shared }
    }

    pub fn define(&self, b: &'a Builder<'a>) -> Result<Function<'a>> {
        let (site, channel) = (&self.group.sites[0], self.group.form.result.scalar());
        let of_component = |(component, &varies): (Value<'a>, &bool)| match component.ty().scalar()
        {
            ty if varies => ty.vector(self.width),
            ty => ty,
        };
        let (pointer, has_strips) = (site.head.arrays[0].ty(), self.aim == Aim::Strips);
        let mut types = vec![pointer, pointer, b.bool().vector(self.width)];
        types.extend(site.components().zip(&self.varies).map(of_component));
        types.extend(has_strips.then(|| b.i64()));
        let result = if channel.is_void() { channel } else { channel.vector(4 * self.width) };
        let writes = channel.is_void() || has_strips;
        let effects = if writes { Effects::WritesAnything } else { Effects::ReadsAnything };
        let function = b.add_routine("image", effects, result.function(&types, false));
        b.move_to_end(function.append_block());
        let inputs = function.parameters();
        let in_full = || self.on_operation(b, &inputs, |operation| operation.build());
        let channels = match has_strips {
            true => self.on_strip(b, &inputs, |strip| strip.refill_or(in_full))?,
            false => in_full()?,
        };
        b.ret(self.joined(b, channels));
        Ok(function)
    }

    /// Builds it at the end of a block. Gives the vectors of the four channels, joined.
    pub fn build(&self, b: &'a Builder<'a>, inputs: &[Value<'a>]) -> Result<Option<Value<'a>>> {
        Ok(self.joined(b, self.on_operation(b, inputs, |operation| operation.build())?))
    }

    /// The same by a call of the `function` that [`define`](Self::define) gave.
    pub fn call(
        &self,
        b: &'a Builder<'a>,
        function: Function<'a>,
        inputs: &[Value<'a>],
    ) -> Option<Value<'a>> {
        if self.aim != Aim::Strips {
            return Some(b.call(function, inputs)).filter(|texel| !texel.ty().is_void());
        }
        let call = || {
            let texel = b.call(function, inputs);
            (0..4).map(|channel| Expr { b, value: part(b, texel, channel, self.width) }).collect()
        };
        self.joined(b, self.on_strip(b, inputs, |strip| strip.sample(call)))
    }

    /// A bit for each channel that any site uses.
    fn wanted(&self) -> u32 {
        self.group.sites.iter().fold(0, |bits, site| bits | site.head.wanted)
    }

    fn joined(&self, b: &Builder<'a>, channels: Vec<Expr<'a>>) -> Option<Value<'a>> {
        let wanted = self.wanted();
        let vector = |(channel, index): (Expr<'a>, u32)| match channel.spread(self.width).value {
            vector if wanted >> index & 1 != 0 => vector,
            vector => vector.ty().poison(),
        };
        let vectors: Vec<_> = channels.into_iter().zip(0..).map(vector).collect();
        (!vectors.is_empty()).then(|| b.concatenate(vectors))
    }

    fn on_strip<T>(
        &self,
        b: &'a Builder<'a>,
        inputs: &[Value<'a>],
        action: impl FnOnce(Strip<'_, 'a>) -> T,
    ) -> T {
        let all = Expr { b, value: inputs[inputs.len() - 1] };
        self.on_operation(b, inputs, |operation| {
            operation.on_line(|line| action(Strip::of(line, all, self.isa, self.wanted())))
        })
    }

    fn on_operation<T>(
        &self,
        b: &'a Builder<'a>,
        inputs: &[Value<'a>],
        action: impl FnOnce(Operation<'_, 'a>) -> T,
    ) -> T {
        let Group { form, sites } = self.group;
        let mut components = inputs[3..].iter().map(|&value| Expr { b, value });
        let mut call = sites[0]
            .call
            .clone()
            .map(|list| components.by_ref().take(list.len()).collect::<Vec<_>>());
        call.operands.lod.take_if(|_| form.reads_first_level);
        let mut lanes = Vectors {
            isa: self.isa,
            width: self.width,
            mask: Expr { b, value: inputs[2] },
            first_x: None,
            is_likely_row: form.order == Order::LikelyRow,
            is_brief: self.aim != Aim::Speed,
        };
        let x = call.operands.coordinates.iter_mut().flatten().next();
        let x = x.filter(|_| form.order == Order::Row);
        lanes.first_x = x.map(|x| std::mem::replace(x, lanes.numbered_from(*x)));
        action(Operation {
            call: &call,
            view: Descriptor::At(b, inputs[0]),
            sampler: call.operands.sampler.map(|_| Descriptor::At(b, inputs[1])),
            states: &form.states,
            lanes: &lanes,
            ty: form.result.scalar(),
        })
    }

    /// Has `run` work on each such part of a site's lanes, and puts their channels together.
    pub fn in_pieces(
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
                x if index == 0 && site.head.order == Order::Row => {
                    (x + (piece * width) as i32).value
                }
                scalar => scalar.spread(if self.varies[index] { width } else { 1 }).value,
            };
            let is_read = self.group.form.op != ImageOp::Store;
            let own =
                if is_read { b.bool().vector(width).poison() } else { part(b, mask, piece, width) };
            let start = descriptors.into_iter().chain([own]);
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

fn is_worth_sharing(Group { form, sites }: &Group<'_>, isa: Isa, aim: Aim) -> bool {
    let Site { call, head, .. } = &sites[0];
    let registers = sites.len() * head.mask.ty().lanes().div_ceil(isa.lanes()) as usize;
    let has_copies = sites.len() > 1 || registers > 2;
    let size = match form.op {
        _ if form.states.formats(call).len() != 1 => return has_copies,
        _ if form.order == Order::Row && isa.has_mask_registers() => costs::ROW_SIZE,
        _ if aim == Aim::Brevity => return has_copies,
        ImageOp::Load if form.order == Order::LikelyRow => costs::LIKELY_ROW_SIZE,
        _ => size(call, &form.states),
    };
    has_copies && registers * size > costs::IMAGE_CODE_IN_PLACE
}
