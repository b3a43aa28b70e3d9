//! The registers that hold the components of a texel: one each, or with `d16` a half each.

use crate::error::Result;
use crate::syntax::{Operand, Text};
use crate::wave::{Wave, lanes};
use crate::{Format, Generation};

#[derive(Clone, Copy)]
pub struct Data {
    register: usize,
    /// A bit for each component that is moved.
    pub components: u64,
    /// The half that the first component has, if they are narrow.
    first_half: Option<usize>,
}

impl Data {
    pub fn of_image(text: &Text<'_>) -> Result<Self> {
        let components = text.number("dmask").unwrap_or(0) as u64;
        let first_half = text.has("d16").then_some(0);
        Ok(Self { register: text.operand(0)?.vector()?, components, first_half })
    }

    /// From the parts of a mnemonic, such as `load_d16_hi` and `x`.
    pub fn of_buffer(operand: Operand, verb: &str, channels: &str) -> Result<Self> {
        let first_half = verb.contains("d16").then_some(verb.ends_with("hi").into());
        Ok(Self { register: operand.vector()?, components: (1 << channels.len()) - 1, first_half })
    }

    pub fn with_all_components(self) -> Self {
        Self { components: 0xf, ..self }
    }

    /// Each component with its register, and whether it is the high half of that.
    fn places(self) -> impl Iterator<Item = (usize, usize, Option<bool>)> {
        lanes(self.components).enumerate().map(move |(at, component)| match self.first_half {
            Some(first) => {
                (component, self.register + (first + at) / 2, Some((first + at) % 2 == 1))
            }
            None => (component, self.register + at, None),
        })
    }

    /// `None` is the null descriptor, which gives zeros.
    pub fn deliver(self, wave: &mut Wave, lane: usize, texel: Option<(Format, [u32; 4])>) {
        for (component, register, half) in self.places() {
            let value = texel.map_or(0, |(format, values)| match half {
                Some(_) => format.narrow(values[component]).into(),
                None => values[component],
            });
            match half {
                Some(high) => wave.set_half(register, lane, high, value as u16),
                None => wave.vgprs[register][lane] = value,
            }
        }
    }

    /// A component that a store leaves out is zero, or on gfx12 a copy of the first.
    pub fn collect(self, wave: &Wave, lane: usize, format: Format) -> [u32; 4] {
        let mut values = [None; 4];
        for (component, register, half) in self.places() {
            let dword = wave.vgprs[register][lane];
            let widened = half.map(|high| format.widen((dword >> (16 * u32::from(high))) as u16));
            values[component] = widened.or(Some(dword));
        }
        let first = values.into_iter().flatten().next();
        let absent = first.filter(|_| wave.generation == Generation::Rdna4).unwrap_or(0);
        values.map(|value| value.unwrap_or(absent))
    }
}
