//! The tests of depth and stencil, and the bias of depth.

use super::State;
use super::state::Spot;
use crate::float::{frexp, is_among};
use crate::{Error, Memory, Numeric};
use ash::vk;

/// A sample that is to be tested.
pub struct Probe {
    pub spot: Spot,
    pub depth: f32,
    /// The shader's stencil reference, which replaces the state's.
    pub reference: Option<u8>,
    pub faces_front: bool,
}

/// Vulkan numbers a comparison by the relations that pass.
fn passes<T: PartialOrd>(comparison: vk::CompareOp, new: T, old: T) -> bool {
    is_among(new.partial_cmp(&old), comparison.as_raw() as u32)
}

fn updated(operation: vk::StencilOp, old: u8, reference: u8) -> u8 {
    match operation {
        vk::StencilOp::ZERO => 0,
        vk::StencilOp::REPLACE => reference,
        vk::StencilOp::INCREMENT_AND_CLAMP => old.saturating_add(1),
        vk::StencilOp::DECREMENT_AND_CLAMP => old.saturating_sub(1),
        vk::StencilOp::INVERT => !old,
        vk::StencilOp::INCREMENT_AND_WRAP => old.wrapping_add(1),
        vk::StencilOp::DECREMENT_AND_WRAP => old.wrapping_sub(1),
        _ => old,
    }
}

impl State {
    /// The bias of a triangle, given its steepest slope and its greatest depth.
    pub(super) fn depth_bias(&self, slope: f64, deepest: f64) -> f64 {
        let rules = &self.rasterization;
        let Some(target) = self.depth.filter(|_| rules.depth_bias_enable == vk::TRUE) else {
            return 0.0;
        };
        let format = target.texels.format;
        let step = match format.numeric {
            Numeric::Float => (frexp(deepest).1 - 24.0).exp2(),
            _ => (f64::from(format.widths[0]).exp2() - 1.0).recip(),
        };
        let bias = slope * f64::from(rules.depth_bias_slope_factor)
            + step * f64::from(rules.depth_bias_constant_factor);
        match f64::from(rules.depth_bias_clamp) {
            limit if limit > 0.0 => bias.min(limit),
            limit if limit < 0.0 => bias.max(limit),
            _ => bias,
        }
    }

    /// Runs all tests on a sample, and updates their targets.
    pub(super) fn test(&self, memory: &mut Memory, probe: &Probe) -> Result<bool, Error> {
        if !self.is_within_bounds(memory, probe.spot)? {
            return Ok(false);
        }
        let Some(target) = self.stencil.filter(|_| self.tests.stencil_test_enable == vk::TRUE)
        else {
            return self.test_depth(memory, probe);
        };
        let rules = if probe.faces_front { self.tests.front } else { self.tests.back };
        let old = target.texel(memory, probe.spot)?[0];
        let reference = probe.reference.unwrap_or(rules.reference as u8);
        let (compared, written) = (rules.compare_mask as u8, rules.write_mask as u8);
        let (has_passed, operation) =
            match passes(rules.compare_op, reference & compared, old & compared) {
                false => (false, rules.fail_op),
                true if self.test_depth(memory, probe)? => (true, rules.pass_op),
                true => (false, rules.depth_fail_op),
            };
        target.texel(memory, probe.spot)?[0] =
            updated(operation, old, reference) & written | old & !written;
        Ok(has_passed)
    }

    fn is_within_bounds(&self, memory: &mut Memory, spot: Spot) -> Result<bool, Error> {
        let Some(target) = self.depth.filter(|_| self.tests.depth_bounds_test_enable == vk::TRUE)
        else {
            return Ok(true);
        };
        let old = f32::from_bits(target.texels.format.unpack(target.texel(memory, spot)?)[0]);
        Ok((self.tests.min_depth_bounds..=self.tests.max_depth_bounds).contains(&old))
    }

    fn test_depth(&self, memory: &mut Memory, probe: &Probe) -> Result<bool, Error> {
        let Some(target) = self.depth.filter(|_| self.tests.depth_test_enable == vk::TRUE) else {
            return Ok(true);
        };
        let [near, far] = match self.rasterization.depth_clamp_enable {
            vk::TRUE => [self.viewport.min_depth, self.viewport.max_depth],
            _ => [0.0, 1.0],
        };
        let depth = probe.depth.max(near.min(far)).min(near.max(far));
        let (format, stored) = (target.texels.format, target.texel(memory, probe.spot)?);
        let new = &mut [0; 16][..stored.len()];
        format.pack([depth.to_bits(), 0, 0, 0], new);
        let value = |texel: &[u8]| f32::from_bits(format.unpack(texel)[0]);
        let has_passed = passes(self.tests.depth_compare_op, value(new), value(stored));
        if has_passed && self.tests.depth_write_enable == vk::TRUE {
            stored.copy_from_slice(new);
        }
        Ok(has_passed)
    }
}
