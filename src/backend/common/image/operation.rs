//! The code for one load, store, sample or gather, with a case for each state that may be bound.

use super::NAME;
use super::expression::Expr;
use super::lanes::{Lanes, Spacing};
use super::line::Line;
use super::sampler::Sampler;
use super::sampling::Sampling;
use super::view::{Descriptor, Known, View};
use crate::abi::{ImageDescriptor, TexelFormat};
use crate::ir::{Dimension, Handle, ImageCall, ImageOp, Type};
use crate::model::{Bound, SamplerState, ViewState};
use crate::{Error, Result};
use ash::vk::SamplerAddressMode as Mode;
use std::mem::offset_of;

/// Past this many cases, the code reads the sampler's state instead.
const MOST_CASES: usize = 6;

const LINEAR: u32 = 1 << SamplerState::MAGNIFIES_LINEARLY | 1 << SamplerState::MINIFIES_LINEARLY;

/// The states that a call's descriptors may have. An empty list allows any.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct States {
    views: Vec<ViewState>,
    samplers: Vec<SamplerState>,
}

impl States {
    pub fn of<T>(call: &ImageCall<'_, T>, bound: &Bound) -> Self {
        fn listed<S: Copy>(list: &[(u32, S)], handle: Option<Handle<'_>>) -> Vec<S> {
            let resource = handle.and_then(|handle| handle.resource.as_u64());
            let own = list.iter().filter(|entry| Some(entry.0.into()) == resource);
            own.map(|entry| entry.1).collect()
        }
        let is_named = TexelFormat::of_shader(call.shape.format).is_some();
        let views = listed(&bound.views, (!is_named).then_some(call.image));
        let mut samplers = listed(&bound.samplers, call.operands.sampler);
        if views.len().max(1) * samplers.len() > MOST_CASES {
            samplers.clear();
        }
        Self { views, samplers }
    }

    /// Whether a sample may take more than one texel.
    pub fn may_blend(&self) -> bool {
        self.samplers.is_empty()
            || self.samplers.iter().any(|state| state.0 & LINEAR != 0)
            || self.views.iter().any(|state| state.has_levels())
    }

    /// Whether a call is sure to filter linearly in a plain 2D image, and to meet no border.
    pub fn filter_lines<T>(&self, call: &ImageCall<'_, T>) -> bool {
        let (&[view], &[sampler]) = (&self.views[..], &self.samplers[..]) else { return false };
        let has_border = |bit: &i32| sampler.0 >> bit & 7 == Mode::CLAMP_TO_BORDER.as_raw() as u32;
        (call.op, call.shape.dimension) == (ImageOp::Sample, Dimension::Two)
            && !call.shape.arrayed
            && call.operands.reference.is_none()
            && !view.has_levels()
            && view.texel_format().bytes > 0
            && sampler.0 & LINEAR == LINEAR
            && !SamplerState::ADDRESS_MODES[..2].iter().any(has_border)
    }

    /// Each format that the call may meet, or none if it may meet any.
    pub fn formats<T>(&self, call: &ImageCall<'_, T>) -> Vec<TexelFormat> {
        let bound = self.views.iter().map(|state| state.texel_format());
        TexelFormat::of_shader(call.shape.format).into_iter().chain(bound).collect()
    }
}

pub struct Operation<'v, 'a> {
    /// It has no gradients, and its handles are not read.
    pub call: &'v ImageCall<'a, Vec<Expr<'a>>>,
    pub view: Descriptor<'a>,
    pub sampler: Option<Descriptor<'a>>,
    pub states: &'v States,
    pub lanes: &'v dyn Lanes<'a>,
    /// The type of a channel of the result.
    pub ty: Type<'a>,
}

impl<'a> Operation<'_, 'a> {
    /// Builds it at the end of a block, and gives the channels of its result.
    pub fn build(&self) -> Result<Vec<Expr<'a>>> {
        let ImageCall { op, ref operands, .. } = *self.call;
        let is_complete = operands.coordinates.is_some()
            && match op {
                ImageOp::Store => operands.value.as_ref().is_some_and(|texel| texel.len() == 4),
                _ => op == ImageOp::Load || self.sampler.is_some(),
            };
        if !is_complete {
            return Err(Error::internal(NAME, format!("{op:?} lacks an operand")));
        }
        let state = self.view.word(offset_of!(ImageDescriptor, view.state));
        Ok(cases(state, &self.states.views, &|state| {
            let view = self.view_in(state);
            match self.sampler.filter(|_| !matches!(op, ImageOp::Load | ImageOp::Store)) {
                Some(sampler) => self.sample(&view, sampler),
                None => self.transfer(&view),
            }
        }))
    }

    /// Builds a sample in `action`'s own way. Needs [`States::filter_lines`], and one y for all lanes.
    pub fn on_line<T>(&self, action: impl FnOnce(&Line<'_, 'a>) -> T) -> T {
        let view = self.view_in(self.states.views.first().copied());
        let (sampler, state) = (self.sampler.unwrap_or(self.view), self.states.samplers.first());
        action(&Line::new(&self.sampling(&view, sampler, state.copied())))
    }

    fn view_in(&self, state: Option<ViewState>) -> View<'a> {
        let shape = self.call.shape;
        let named = Known { format: TexelFormat::of_shader(shape.format), ..Known::NOTHING };
        let known = state.map_or(named, |state| Known {
            format: Some(state.texel_format()),
            may_have_levels: state.has_levels(),
        });
        View::new(self.view, shape, known)
    }

    fn sampling<'s>(
        &'s self,
        view: &'s View<'a>,
        sampler: Descriptor<'a>,
        state: Option<SamplerState>,
    ) -> Sampling<'s, 'a> {
        let (operands, &Self { lanes, ty, .. }) = (&self.call.operands, self);
        let given = operands.coordinates.as_deref().unwrap_or_default();
        let word = || sampler.word(offset_of!(ImageDescriptor, sampler.state));
        let state = state.map_or_else(word, |known| view.int(bytemuck::cast(known)));
        Sampling { view, sampler: Sampler::new(sampler, state), lanes, operands, given, ty }
    }

    fn transfer(&self, view: &View<'a>) -> Vec<Expr<'a>> {
        let place = view.locate_given(&self.call.operands);
        match self.call.operands.value.as_deref() {
            Some(&[red, green, blue, alpha]) => {
                view.write(self.lanes, place, view.format.encode([red, green, blue, alpha]));
                Vec::new()
            }
            _ => {
                let words = view.read(self.lanes, &[place], Spacing::Any)[0];
                view.format.scale(view.format.unpack(words, self.ty)).into()
            }
        }
    }

    fn sample(&self, view: &View<'a>, sampler: Descriptor<'a>) -> Vec<Expr<'a>> {
        let state = sampler.word(offset_of!(ImageDescriptor, sampler.state));
        cases(state, &self.states.samplers, &|known| {
            let sampling = self.sampling(view, sampler, known);
            match self.call.op {
                ImageOp::Gather(channel) => sampling.gather(channel).into(),
                _ => sampling.sample().into(),
            }
        })
    }
}

/// Builds `case` for each of `states`, and runs the one that `word` names.
fn cases<'a, S: bytemuck::Pod>(
    word: Expr<'a>,
    states: &[S],
    case: &dyn Fn(Option<S>) -> Vec<Expr<'a>>,
) -> Vec<Expr<'a>> {
    match *states {
        [first, _, ..] => word
            .equals(bytemuck::cast::<_, i32>(first))
            .branch_on_lists(|| case(Some(first)), || cases(word, &states[1..], case)),
        _ => case(states.first().copied()),
    }
}
