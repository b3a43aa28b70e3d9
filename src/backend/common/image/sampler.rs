//! A sampler's state, as constants or from its descriptor.

use super::expression::Expr;
use super::view::{Coordinate, Descriptor};
use crate::abi::ImageDescriptor;
use crate::model::SamplerState;
use ash::vk::SamplerAddressMode as Mode;
use std::mem::offset_of;

/// The fields of an [`abi::SamplerDescriptor`](crate::abi::SamplerDescriptor).
pub struct Sampler<'a> {
    pub magnifies_linearly: Expr<'a>,
    pub minifies_linearly: Expr<'a>,
    pub blends_levels: Expr<'a>,
    pub unnormalized: Expr<'a>,
    pub address_modes: [AddressMode<'a>; 3],
    pub lod_bias: Expr<'a>,
    pub min_lod: Expr<'a>,
    pub max_lod: Expr<'a>,
    /// The bits of a `VkCompareOp` are the outcomes that pass: less, equal and greater.
    pub compare_op: Expr<'a>,
    pub border_color: Expr<'a>,
    pub border_alpha: Expr<'a>,
}

#[derive(Clone, Copy)]
pub struct AddressMode<'a>(Expr<'a>);

impl<'a> Sampler<'a> {
    pub fn new(descriptor: Descriptor<'a>, state: Expr<'a>) -> Self {
        macro_rules! at {
            ($field:ident) => {
                offset_of!(ImageDescriptor, sampler.$field)
            };
        }
        let float = |offset| descriptor.load(state.b.f32(), offset);
        Self {
            magnifies_linearly: state.has_bit(SamplerState::MAGNIFIES_LINEARLY),
            minifies_linearly: state.has_bit(SamplerState::MINIFIES_LINEARLY),
            blends_levels: state.has_bit(SamplerState::BLENDS_LEVELS),
            unnormalized: state.has_bit(SamplerState::UNNORMALIZED),
            address_modes: SamplerState::ADDRESS_MODES.map(|bit| AddressMode(state >> bit & 7)),
            lod_bias: float(at!(lod_bias)),
            min_lod: float(at!(min_lod)),
            max_lod: float(at!(max_lod)),
            compare_op: state >> SamplerState::COMPARE_OP,
            border_color: descriptor.word(at!(border_color)),
            border_alpha: descriptor.word(at!(border_alpha)),
        }
    }

    /// With the state that the descriptor has.
    pub fn described(descriptor: Descriptor<'a>) -> Self {
        Self::new(descriptor, descriptor.word(offset_of!(ImageDescriptor, sampler.state)))
    }

    /// Applies the bias and the limits, and the `least` that the shader asks for.
    pub fn level_of_detail(&self, given: Option<Expr<'a>>, least: Option<Expr<'a>>) -> Expr<'a> {
        let least = least.map_or(self.min_lod, |least| self.min_lod.max(least));
        (given.unwrap_or(self.min_lod.like(0.0)) + self.lod_bias).clamp(least, self.max_lod)
    }
}

impl<'a> AddressMode<'a> {
    fn is(self, mode: Mode) -> Expr<'a> {
        self.0.equals(mode.as_raw())
    }

    pub fn clamps_to_edge(self) -> Expr<'a> {
        self.is(Mode::CLAMP_TO_EDGE)
    }

    pub fn has_border(self) -> Expr<'a> {
        self.is(Mode::CLAMP_TO_BORDER)
    }

    /// Whether it is known to leave neighbours side by side and in order, or on one texel.
    pub fn keeps_order(self) -> bool {
        (self.clamps_to_edge() | self.has_border()).known() == Some(true)
    }

    /// Applies it to a whole float. Floats spare the integer division that no vector unit has.
    pub fn wrap(self, index: Expr<'a>, size: Expr<'a>) -> Coordinate<'a> {
        let repeated = || {
            let period = self.is(Mode::REPEAT).select(size, size * 2.0);
            let phase =
                index - ((index + 0.5) * (period.like(1.0) / period)).math("floor") * period;
            [self.is(Mode::REPEAT).select(phase, phase.min(size * 2.0 - 1.0 - phase))]
        };
        let once = || [self.is(Mode::MIRROR_CLAMP_TO_EDGE).select(index.max(-index - 1.0), index)];
        let [index] =
            (self.is(Mode::REPEAT) | self.is(Mode::MIRRORED_REPEAT)).branch(repeated, once);
        let low = self.has_border().select(size.like(-1.0), 0.0);
        let high = self.has_border().select(size, size - 1.0);
        let is_confined = self.has_border().known() == Some(false);
        Coordinate { at: index.clamp(low, high).to_int(), is_confined }
    }
}
