//! Between the words of a texel and the values that a shader sees.

use super::expression::Expr;
use crate::abi::{Channel, Numeric, TexelFormat};
use crate::ir::{Opcode, Type};
use std::mem::offset_of;

/// A texel's bytes, padded with zeros. They are words of 32 bits, or [halves](super::Texels::in_halves).
pub type Words<'a> = [Expr<'a>; 4];

/// Red, green, blue and alpha.
pub type Texel<'a> = [Expr<'a>; 4];

const GREATEST_HALF: f64 = 65504.0;

/// Adding this to a small float rounds it to an integer, which then stands in the low bits.
const ROUNDER: f64 = (3 << 22) as f64;

/// An [`abi::TexelFormat`](TexelFormat) whose fields are constants, or come from a descriptor.
#[derive(Clone, Copy)]
pub struct Format<'a> {
    pub bytes: Expr<'a>,
    pub numeric: Expr<'a>,
    pub channels: [Field<'a>; 4],
}

/// The same for an [`abi::Channel`](Channel).
#[derive(Clone, Copy)]
pub struct Field<'a> {
    position: Expr<'a>,
    bits: Expr<'a>,
    fill: Expr<'a>,
    pub is_alpha: Expr<'a>,
}

impl<'a> Field<'a> {
    /// Takes apart the four bytes of a [`Channel`].
    pub fn unpack(channel: Expr<'a>) -> Self {
        let byte = |offset: usize| (channel >> (8 * offset as i32)) & 0xff;
        Self {
            position: byte(offset_of!(Channel, position)),
            bits: byte(offset_of!(Channel, bits)),
            fill: byte(offset_of!(Channel, fill)),
            is_alpha: byte(offset_of!(Channel, is_alpha)).equals(1),
        }
    }

    pub fn is_stored(self) -> Expr<'a> {
        self.bits.greater(0)
    }

    /// The bits of a word that lie above a field of this width.
    fn spare_bits(self) -> Expr<'a> {
        (self.bits.like(32) - self.bits) & 31
    }

    fn unsigned_max(self) -> Expr<'a> {
        self.is_stored().select(self.bits.like(-1) >> self.spare_bits(), 0)
    }

    fn signed_max(self) -> Expr<'a> {
        self.unsigned_max() >> 1
    }

    /// How far a small float lies from the top of a half. Only a half itself has a sign.
    fn half_shift(self) -> Expr<'a> {
        (self.bits.like(15) - self.bits).max(0)
    }

    /// The word that holds the field.
    fn word(self, words: Words<'a>) -> Expr<'a> {
        let own = self.position >> words[0].ty().scalar().bits().ilog2() as i32;
        (1..4).fold(words[0], |word, index| own.equals(index).select(words[index as usize], word))
    }

    /// Moves the field to the top bits of its word.
    fn raise(self, word: Expr<'a>) -> Expr<'a> {
        word << ((self.spare_bits() - self.position) & 31)
    }

    fn unsigned(self, top: Expr<'a>) -> Expr<'a> {
        top >> self.spare_bits()
    }

    fn signed(self, top: Expr<'a>) -> Expr<'a> {
        top.signed_shr(self.spare_bits())
    }
}

impl<'a> Format<'a> {
    /// A format that is known at compile time. `zero` is any `i32`.
    pub fn constant(zero: Expr<'a>, format: TexelFormat) -> Self {
        Self {
            bytes: zero.like(format.bytes as i32),
            numeric: zero.like(format.numeric as i32),
            channels: format
                .channels
                .map(|channel| Field::unpack(zero.like(bytemuck::cast::<_, i32>(channel)))),
        }
    }

    pub fn is(self, numeric: Numeric) -> Expr<'a> {
        self.numeric.equals(numeric as i32)
    }

    fn each(
        self,
        values: Texel<'a>,
        convert: impl Fn(Field<'a>, Expr<'a>) -> Expr<'a>,
    ) -> Texel<'a> {
        std::array::from_fn(|index| convert(self.channels[index], values[index]))
    }

    /// Converts every channel in the way that is listed for this format, or else in the last way.
    fn convert(self, values: Texel<'a>, ways: &[(Numeric, &Conversion<'_, 'a>)]) -> Texel<'a> {
        let all = || self.each(values, ways[0].1);
        match ways {
            [_] => all(),
            _ => self.is(ways[0].0).branch(all, || self.convert(values, &ways[1..])),
        }
    }

    fn is_normalized(self) -> Expr<'a> {
        self.is(Numeric::Unorm) | self.is(Numeric::Snorm)
    }

    /// The code that stands for 1 in a normalized field.
    fn unit(self, field: Field<'a>) -> Expr<'a> {
        self.is(Numeric::Snorm).select(field.signed_max(), field.unsigned_max()).max(1).to_float()
    }

    /// What the shader sees of an [unpacked](Self::unpack) texel. Every unit times its rounded
    /// reciprocal is exactly 1.
    pub fn scale(self, texel: Texel<'a>) -> Texel<'a> {
        let scale =
            |field, value: Expr<'a>| value * (self.unit(field).like(1.0) / self.unit(field));
        let is_scaled = self.is_normalized() & texel[0].flag(texel[0].is_float());
        is_scaled.branch(|| self.each(texel, scale), || texel)
    }

    /// The reverse, for one channel.
    pub fn unscale(self, field: Field<'a>, value: Expr<'a>) -> Expr<'a> {
        match value.is_float() {
            true => self.is_normalized().select(value * self.unit(field), value),
            false => value,
        }
    }

    /// The texel in `words`, as four of `ty`. Normalized channels are still their codes.
    pub fn unpack(self, words: Words<'a>, ty: Type<'a>) -> Texel<'a> {
        let own_words = || self.channels.map(|field| field.word(words));
        let own = self.bytes.greater(4).branch(own_words, || [words[0]; 4]);
        let tops = match words[0].ty().scalar().bits() {
            16 => own.map(|half| half.resize(self.bytes.ty()) << 16),
            _ => self.each(own, Field::raise),
        };
        let stored = if ty.is_float() {
            self.decode_floats(tops, words[0].resize(self.bytes.ty()) >> 27)
        } else if ty.bits() == 64 {
            [words[0].resize(ty) | words[1].resize(ty) << 32; 4]
        } else {
            let signed = self.is(Numeric::Sint);
            self.each(tops, |field, top| signed.select(field.signed(top), field.unsigned(top)))
        };
        self.each(stored, |field, value| {
            let fill = if ty.is_float() { field.fill.to_float() } else { field.fill.resize(ty) };
            field.is_stored().select(value, fill)
        })
    }

    fn decode_floats(self, tops: Texel<'a>, shared_exponent: Expr<'a>) -> Texel<'a> {
        let b = self.bytes.b;
        let unorm = |field: Field<'a>, top| field.unsigned(top).to_float();
        let srgb = |field: Field<'a>, top| {
            let (code, unit) = (unorm(field, top), field.unsigned_max().to_float());
            field.is_alpha.select(code * (unit.like(1.0) / unit), srgb_to_linear(code, unit))
        };
        let snorm = |field: Field<'a>, top| {
            field.signed(top).to_float().max(-field.signed_max().to_float())
        };
        let small_float = |field: Field<'a>, top| {
            let half = (field.unsigned(top) << field.half_shift()).resize(b.i16());
            half.bitcast(b.f16()).cast(Opcode::FPExt, b.f32())
        };
        // The exponent has a bias of 15, and a mantissa nine bits after its point.
        let scale = ((shared_exponent + (127 - 15 - 9)) << 23).bitcast(b.f32());
        self.convert(
            tops,
            &[
                (Numeric::Unorm, &unorm),
                (Numeric::SmallFloat, &small_float),
                (Numeric::Srgb, &srgb),
                (Numeric::Snorm, &snorm),
                (Numeric::SharedExponent, &|field, top| field.unsigned(top).to_float() * scale),
                (Numeric::Float, &|_, top| top.bitcast(b.f32())),
            ],
        )
    }

    /// The words that store `texel`.
    pub fn encode(self, texel: Texel<'a>) -> Words<'a> {
        let (ty, zero) = (texel[0].ty().scalar(), self.bytes.like(0));
        if ty.bits() == 64 {
            return [texel[0].resize(zero.ty()), (texel[0] >> 32).resize(zero.ty()), zero, zero];
        }
        let fields = if ty.is_float() { self.encode_floats(texel) } else { self.saturate(texel) };
        let placed =
            self.each(fields, |field, bits| (bits & field.unsigned_max()) << (field.position & 31));
        [0, 1, 2, 3].map(|word| {
            let parts =
                self.each(placed, |field, bits| (field.position >> 5).equals(word).select(bits, 0));
            parts[0] | parts[1] | parts[2] | parts[3]
        })
    }

    fn saturate(self, texel: Texel<'a>) -> Texel<'a> {
        self.convert(
            texel,
            &[
                (Numeric::Sint, &|field, value| {
                    value.clamp(!field.signed_max(), field.signed_max())
                }),
                (Numeric::Uint, &|field, value| value.unsigned_min(field.unsigned_max())),
            ],
        )
    }

    fn encode_floats(self, texel: Texel<'a>) -> Texel<'a> {
        let b = self.bytes.b;
        let scaled = |fraction: Expr<'a>, max: Expr<'a>| {
            fraction.mul_add(max.to_float(), ROUNDER).bitcast(b.i32())
        };
        let small_float = |field: Field<'a>, value: Expr<'a>| {
            let too_large = value.greater(GREATEST_HALF) & value.less(f64::INFINITY);
            let magnitude = too_large.select(value.like(GREATEST_HALF), value);
            let unsigned = value.less(0.0).select(value.like(0.0), magnitude);
            let half = field.bits.equals(16).select(value, unsigned).cast(Opcode::FPTrunc, b.f16());
            half.bitcast(b.i16()).resize(b.i32()) >> field.half_shift()
        };
        self.convert(
            texel,
            &[
                (Numeric::Unorm, &|field, value| {
                    scaled(value.clamp(0.0, 1.0), field.unsigned_max())
                }),
                (Numeric::SmallFloat, &small_float),
                (Numeric::Snorm, &|field, value| {
                    scaled(value.clamp(-1.0, 1.0), field.signed_max())
                }),
                (Numeric::Float, &|_, value| value.bitcast(b.i32())),
            ],
        )
    }
}

type Conversion<'f, 'a> = dyn Fn(Field<'a>, Expr<'a>) -> Expr<'a> + 'f;

fn srgb_to_linear<'a>(code: Expr<'a>, unit: Expr<'a>) -> Expr<'a> {
    // A minimax fit of x^0.4 in powers of sqrt(x) - 1, highest first, to within 3e-6 of it.
    const FIT: [f64; 6] =
        [-0.154_218_136, -0.118_937_205, 0.002_633_728, -0.083_820_42, 0.799_834_649, 1.0];
    const HIGHEST: f64 = -0.117_495_563;
    let per = |divisor: f64| unit.like(1.0) / (unit * divisor);
    let base = (code - unit).mul_add(per(1.055), 1.0);
    let step = base.math("sqrt") - 1.0;
    let power = FIT.into_iter().fold(step.like(HIGHEST), |sum, next| sum.mul_add(step, next));
    code.greater(unit * 0.04045).select(base * base * power, code * per(12.92))
}
