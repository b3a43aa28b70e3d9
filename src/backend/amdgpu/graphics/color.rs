//! What a fragment shader exports: depth, stencil and sample mask, and then the colours, each in
//! the smallest form from which its attachment gets the right value.

use super::export::{self, Channels, Export, mask_of, target};
use super::formats::{Layout, Numeric};
use crate::backend::amdgpu::calls::Lowering;
use crate::ir::{StageCall, Value};
use crate::model::{ColorTarget, Interface};
use crate::{Error, Result};
use ash::vk::Format;
use spirv::BuiltIn;

pub const MAX_TARGETS: usize = 8;

const RED: u32 = 1;
const GREEN: u32 = 2;
const ALPHA: u32 = 8;

/// The form of an export, by the hardware's number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    None = 0,
    Red = 1,
    RedGreen = 2,
    RedAlpha = 3,
    Half = 4,
    Unorm16 = 5,
    Snorm16 = 6,
    Uint16 = 7,
    Sint16 = 8,
    Whole = 9,
}

impl Form {
    /// The form that has dwords for the channels of `mask`.
    fn with_dwords(mask: u32) -> Self {
        match mask {
            0 => Self::None,
            RED => Self::Red,
            _ if mask & !(RED | GREEN) == 0 => Self::RedGreen,
            _ if mask & !(RED | ALPHA) == 0 => Self::RedAlpha,
            _ => Self::Whole,
        }
    }

    fn choose(layout: Layout, mask: u32, blends: bool, covers: bool) -> Self {
        match (layout.numeric, layout.bits) {
            _ if mask == 0 => Self::None,
            (_, 17..) => Self::with_dwords(mask),
            (Numeric::Uint | Numeric::Sint, _) if covers => Self::with_dwords(mask),
            (Numeric::Uint, _) => Self::Uint16,
            (Numeric::Sint, _) => Self::Sint16,
            (Numeric::Float, _) | (_, ..=10) => Self::Half,
            (Numeric::Unorm, _) if !blends => Self::Unorm16,
            (Numeric::Snorm, _) if !blends => Self::Snorm16,
            _ => Self::with_dwords(mask),
        }
    }

    /// The intrinsic that makes one dword of two channels.
    fn packer(self) -> Option<&'static str> {
        match self {
            Self::Half => Some("amdgcn.cvt.pkrtz"),
            Self::Unorm16 => Some("amdgcn.cvt.pknorm.u16"),
            Self::Snorm16 => Some("amdgcn.cvt.pknorm.i16"),
            Self::Uint16 => Some("amdgcn.cvt.pk.u16"),
            Self::Sint16 => Some("amdgcn.cvt.pk.i16"),
            _ => None,
        }
    }
}

/// What the hardware has to know of the exports.
#[derive(Default)]
pub struct Exports {
    /// The form of each colour export. They leave no gaps for the locations that have none.
    pub forms: Vec<Form>,
    /// The channels of each location.
    pub masks: [u32; MAX_TARGETS],
    /// The channels of the depth export: depth, stencil, sample mask and alpha.
    pub depth_mask: u32,
    /// Whether there is an empty export only to say which pixels are alive.
    pub is_placeholder: bool,
}

impl Exports {
    pub fn depth_form(&self) -> Form {
        match Form::with_dwords(self.depth_mask) {
            Form::RedAlpha => Form::Whole,
            form => form,
        }
    }

    /// Without room for an export, the hardware does not learn of discarded pixels.
    pub fn or_placeholder(self, discards: bool) -> Self {
        let is_placeholder = discards && self.forms.is_empty() && self.depth_mask == 0;
        if is_placeholder { Self { forms: vec![Form::Red], is_placeholder, ..self } } else { self }
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn export_fragment(
        &mut self,
        outputs: &[StageCall<'c>],
        interface: &Interface,
        discards: bool,
    ) -> Result<Exports> {
        let (b, gpu, state) = (self.b, self.plan.gpu, self.state());
        let mut colors = self.colors(outputs)?;
        if state.alpha_to_coverage {
            colors[0][3].get_or_insert(b.f32().float(1.0));
        }
        let written = |built_in| export::written(outputs, built_in);
        let late = |built_in| written(built_in).filter(|_| !interface.early_tests);
        let (stencil, samples) = (late(BuiltIn::FragStencilRefEXT), written(BuiltIn::SampleMask));
        let mut depth = [late(BuiltIn::FragDepth), stencil, samples, None];
        if mask_of(&depth) != 0 && state.alpha_to_coverage && gpu.has_attribute_ring() {
            depth[3] = colors[0][3];
        }
        let mut summary = Exports { depth_mask: mask_of(&depth), ..Exports::default() };

        let mut exports = Vec::new();
        let targets = state.color_targets_for(self.reflection);
        for (location, mut channels) in colors.into_iter().enumerate() {
            let is_second_source = state.dual_source_blend && location == 1;
            let attachment = if is_second_source { 0 } else { location };
            let target = targets.get(attachment).copied().unwrap_or_default();
            let covers = state.alpha_to_coverage && attachment == 0 && depth[3].is_none();
            let (form, mask) = self.form_for(target, mask_of(&channels), covers)?;
            if form != Form::None {
                (0..4).filter(|at| mask >> at & 1 == 0).for_each(|at| channels[at] = None);
                exports.push(self.pack(target::COLOR + exports.len() as u32, form, channels));
                summary.forms.push(form);
                summary.masks[location] = mask;
            }
        }
        if let ([first, second], true) = (&mut exports[..], self.interleaves_sources()) {
            self.interleave(first, second);
        }
        if summary.depth_mask != 0 {
            exports.insert(0, Export::new(target::DEPTH, depth));
        } else if exports.is_empty() && discards {
            let nowhere = if gpu.has_attribute_ring() { target::COLOR } else { target::NONE };
            exports.push(Export::new(nowhere, [None; 4]));
        }
        export::build_all(b, &exports);
        Ok(summary)
    }

    /// The channels of each location. The second source of blending is at location 1, and has the
    /// same channels as the first.
    fn colors(&self, outputs: &[StageCall<'c>]) -> Result<[Channels<'c>; MAX_TARGETS]> {
        let (mut colors, is_dual) = ([[None; 4]; MAX_TARGETS], self.state().dual_source_blend);
        for &output in outputs {
            let StageCall::Output { slot, index, value } = output else { continue };
            let place = match (slot.location as usize, index) {
                (0, 1) if is_dual => 1,
                (1.., _) if is_dual => continue,
                (_, 1..) => continue,
                (location, _) => location,
            };
            let color = colors.get_mut(place).ok_or_else(|| Error::Limit {
                what: format!("the need for {} colour attachments", place + 1),
                limit: MAX_TARGETS as u64,
            })?;
            color[slot.component as usize] = Some(value);
        }
        for channel in (0..4).filter(|_| is_dual) {
            let either = colors[0][channel].or(colors[1][channel]);
            (0..2).for_each(|source| colors[source][channel] = colors[source][channel].or(either));
        }
        Ok(colors)
    }

    /// The form for an attachment, and which of the `written` channels it needs.
    fn form_for(&self, target: ColorTarget, written: u32, covers: bool) -> Result<(Form, u32)> {
        let for_coverage = if covers { ALPHA } else { 0 };
        if target.format == Format::UNDEFINED || target.write_mask == 0 || written == 0 {
            return Ok((Form::with_dwords(written & for_coverage), written & for_coverage));
        }
        let layout = Layout::of_attachment(target.format)
            .ok_or_else(|| Error::unsupported(format!("the colour format {:?}", target.format)))?;
        let stored = u32::from(target.write_mask) & ((1 << layout.channels) - 1);
        let blends_by_alpha = target.blend_reads_alpha || (target.blend && layout.channels == 4);
        let mask = written & (stored | for_coverage | if blends_by_alpha { ALPHA } else { 0 });
        Ok((Form::choose(layout, mask, target.blend, covers), mask))
    }

    fn pack(&self, to: u32, form: Form, channels: Channels<'c>) -> Export<'c> {
        let (b, [red, green, blue, alpha]) = (self.b, channels);
        let Some(packer) = form.packer() else {
            let is_pair = form == Form::RedAlpha;
            return Export::new(to, if is_pair { [red, alpha, None, None] } else { channels });
        };
        let ty = if matches!(form, Form::Uint16 | Form::Sint16) { b.i32() } else { b.f32() };
        let pair = |low: Option<Value<'c>>, high: Option<Value<'c>>| {
            let both = [low.or(high)?, high.or(low)?].map(|value| b.bitcast(value, ty));
            Some(b.call_intrinsic(packer, &[], &both))
        };
        let channels = [pair(red, green), pair(blue, alpha), None, None];
        Export { target: to, channels, compressed: !self.plan.gpu.has_attribute_ring() }
    }

    fn interleaves_sources(&self) -> bool {
        self.state().dual_source_blend && self.plan.gpu.has_attribute_ring()
    }

    /// From gfx11 on, one export has both sources of the even lanes, and one those of the odd lanes.
    fn interleave(&self, first: &mut Export<'c>, second: &mut Export<'c>) {
        let b = self.b;
        let is_odd = b.is_nonzero(b.and(self.lane(), b.u32(1)));
        let of_neighbour = |value| self.in_quad(value, |lane| lane ^ 1);
        // LLVM computes these in whole quads, and would do so for the whole shader but for this.
        let settled = |value| b.math("amdgcn.set.inactive", &[b.bitcast(value, b.i32()), b.u32(0)]);
        for pair in first.channels.iter_mut().zip(&mut second.channels) {
            let (Some(even), Some(odd)) = pair else { continue };
            let (one, other) = (settled(*even), settled(*odd));
            *even = b.select(is_odd, of_neighbour(other), one);
            *odd = b.select(is_odd, other, of_neighbour(one));
        }
        (first.target, second.target) = (target::DUAL_SOURCE, target::DUAL_SOURCE + 1);
    }
}
