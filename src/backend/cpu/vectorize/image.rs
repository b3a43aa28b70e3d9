//! Image calls, which only get vector operands here. [`crate::backend::cpu::image`] builds them.

use super::Vectorizer;
use super::storage::Sharing;
use crate::backend::cpu::image::calls::{Listed, Order, Scalar, Vectorized};
use crate::ir::{Handle, Value};
use crate::{Error, Result};

impl<'c> Vectorizer<'_, 'c> {
    /// Translates the calls for all channels of one texel, at the first of them.
    pub(super) fn image(&mut self, instruction: Value<'c>, call: &Scalar<'c>) -> Result<()> {
        let (b, ty) = (self.simd, instruction.ty());
        let sibling = |other: Value<'c>| {
            let its = Scalar::of(other).filter(|its| its.arguments == call.arguments)?;
            (other.ty() == ty && !ty.is_void()).then_some((other, its.channel))
        };
        if instruction.previous().and_then(sibling).is_some() {
            return Ok(());
        }
        let channels: Vec<_> =
            std::iter::successors(sibling(instruction), |(last, _)| sibling(last.next()?))
                .collect();
        let listed = call.listed().ok_or_else(|| Error::internal("vectorize", "an image call"))?;
        let order = self.order(&listed);
        let is_row = order == Order::Row;
        let mut arguments = Vec::new();
        for (index, &source) in call.arguments.iter().enumerate() {
            let operand = self.operand(source);
            let stays_scalar = operand.shape.is_uniform() || (is_row && index == Listed::HEAD);
            arguments.push(if stays_scalar { operand.value } else { b.expand(&operand) });
        }
        self.storage.communicate();
        let array = |handle: Handle<'c>| {
            self.frame.descriptors(handle.resource.as_u64().unwrap_or_default() as u32)
        };
        let vectorized = Vectorized {
            wanted: channels.iter().fold(0, |bits, (_, channel)| bits | 1 << channel),
            order,
            mask: b.condition(b.mask_truths(self.storage.mask)),
            arrays: [listed.image, listed.operands.sampler.unwrap_or(listed.image)].map(array),
        };
        let texel = vectorized.build(b, ty, &arguments);
        for (source, channel) in channels {
            let vector = b.slice(texel, channel * b.width, b.width);
            let value = match self.shapes.of(source).is_exact() {
                true => b.lane(vector, 0),
                false => vector,
            };
            self.storage.define(source, value, Sharing::PerSubgroup);
        }
        Ok(())
    }

    fn order(&self, call: &Listed<'c>) -> Order {
        let operands = &call.operands;
        let Some((&x, rest)) = operands.coordinates.as_deref().and_then(<[_]>::split_first) else {
            return Order::Any;
        };
        let x = self.shapes.of(x);
        let mut others = rest.iter().chain(operands.lod.iter().flatten());
        let is_row = x.pattern().is_some_and(|pattern| pattern.has_stride(1))
            && operands.sampler.is_none()
            && operands.sample.is_none()
            && others.all(|&other| self.shapes.of(other).is_uniform());
        match is_row {
            true if x.is_exact() => Order::Row,
            true => Order::LikelyRow,
            false => Order::Any,
        }
    }
}
