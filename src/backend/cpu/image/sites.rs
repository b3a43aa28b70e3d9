//! The vectorised image calls of a function, in groups that can share code.

use super::calls::{Listed, Order, Vectorized};
use crate::Result;
use crate::abi::ImageDescriptor;
use crate::backend::common::image::{Expr, States};
use crate::ir::{Builder, Function, Handle, ImageOp, ImageShape, Type, Value};
use crate::model::Bound;

/// A call in the function.
pub struct Site<'a> {
    pub instruction: Value<'a>,
    pub head: Vectorized<'a>,
    pub call: Listed<'a>,
}

/// What calls must have in common to share code.
#[derive(PartialEq)]
pub struct Form<'a> {
    pub op: ImageOp,
    shape: ImageShape,
    pub result: Type<'a>,
    pub states: States,
    /// The components of each operand.
    pub lengths: [usize; 10],
    pub order: Order,
    is_uniform: bool,
    pub reads_first_level: bool,
    /// Whether the lanes filter along one line of a view that is always the same.
    pub filters_a_line: bool,
}

/// The calls of one form.
pub struct Group<'a> {
    pub form: Form<'a>,
    pub sites: Vec<Site<'a>>,
}

pub fn find_groups<'a>(function: Function<'a>, bound: &Bound) -> Vec<Group<'a>> {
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
    pub fn components(&self) -> impl Iterator<Item = Value<'a>> {
        self.call.operands.clone().into_slots().into_iter().flatten().flatten()
    }

    /// Those of the view and the sampler.
    pub fn handles(&self) -> [Handle<'a>; 2] {
        [self.call.image, self.call.operands.sampler.unwrap_or(self.call.image)]
    }

    fn form(&self, bound: &Bound) -> Form<'a> {
        let (call, order) = (&self.call, self.head.order);
        let (operands, states) = (&call.operands, States::of(call, bound));
        let is_on_a_line = matches!(operands.coordinates.as_deref(), Some([x, y]) if x.ty().is_vector() && !y.ty().is_vector())
            && operands.offset.iter().flatten().all(|it| !it.ty().is_vector());
        Form {
            op: call.op,
            shape: call.shape,
            result: self.instruction.ty(),
            filters_a_line: is_on_a_line
                && self.handles().iter().all(|handle| handle.element.is_constant())
                && self.instruction.ty().scalar().is_float()
                && states.filter_lines(call),
            states,
            lengths: call.operands.clone().into_slots().map(|list| list.map_or(0, |it| it.len())),
            order,
            is_uniform: order != Order::Row && self.components().all(|it| !it.ty().is_vector()),
            reads_first_level: call.operands.sampler.is_none()
                && call.operands.lod.as_ref().is_some_and(|lod| lod[0].is_zero()),
        }
    }

    /// Runs `action` once for each two descriptors that active lanes name, with those lanes.
    pub fn by_descriptor(
        &self,
        b: &'a Builder<'a>,
        action: impl FnOnce([Value<'a>; 2], Value<'a>) -> Result<Option<Value<'a>>>,
    ) -> Result<Option<Value<'a>>> {
        let Vectorized { mask, arrays, .. } = self.head;
        let elements = self.handles().map(|handle| Expr { b, value: handle.element });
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
            let lane = b.lowest_bit(left.bits().value);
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
