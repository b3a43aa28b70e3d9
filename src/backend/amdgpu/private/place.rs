//! Where in a private array an access can fall.

use crate::ir::{Builder, Linear, Opcode, Value};

/// The first element of an access, as `start + step * index`. Elements are the array's smallest.
pub struct Place<'c> {
    pub access: Value<'c>,
    pub start: u64,
    pub step: u64,
    /// The index is their sum. None is negative in an access that is in range.
    terms: Vec<Term<'c>>,
    /// The elements that the access moves.
    pub count: u64,
}

/// `(value >> shift) * factor`
struct Term<'c> {
    value: Value<'c>,
    shift: u32,
    factor: u64,
}

impl<'c> Place<'c> {
    /// Needs the offsets as lowering made them: constants, and indices times strides.
    pub fn of(access: Value<'c>, element_bytes: u32) -> Option<Self> {
        let last_step = access.address().and_then(Value::as_byte_offset);
        let steps = std::iter::successors(last_step, |(base, _)| base.as_byte_offset());
        let mut pending: Vec<_> = steps.map(|(_, bytes)| bytes).collect();
        let (size, mut bytes, mut terms) = (u64::from(element_bytes), 0u64, Vec::new());
        while let Some(value) = pending.pop() {
            // An index into bytes has no stride to tell it from the shader's own arithmetic.
            match (value.as_u64(), Linear::of(value).filter(|_| size > 1)) {
                (Some(constant), _) => bytes = bytes.checked_add(constant)?,
                (_, Some(Linear::Sum(left, right))) => pending.extend([left, right]),
                (_, Some(Linear::Multiple(value, stride @ 1..)))
                    if (stride as u64).is_multiple_of(size) =>
                {
                    terms.push(Term { value, shift: 0, factor: stride as u64 / size });
                }
                _ => terms.push(Term { value, shift: size.ilog2(), factor: 1 }),
            }
        }
        let step = terms.iter().map(|term| term.factor).reduce(common_divisor).unwrap_or(1);
        let count = (access.moved_type().bytes() / element_bytes).into();
        bytes.is_multiple_of(size).then_some(Self {
            access,
            start: bytes / size,
            step,
            terms,
            count,
        })
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn variables(&self) -> impl Iterator<Item = Value<'c>> {
        self.terms.iter().map(|term| term.value)
    }

    /// The values of the index that keep the access within an array of `length` elements.
    pub fn choices(&self, length: u64) -> u64 {
        let all =
            length.checked_sub(self.start + self.count).map_or(0, |room| room / self.step + 1);
        if self.is_constant() { all.min(1) } else { all }
    }

    pub fn index(&self, b: &Builder<'c>) -> Value<'c> {
        let scaled = self.terms.iter().map(|&Term { value, shift, factor }| {
            let value = b.with_constant(Opcode::LShr, b.resize(value, b.i32(), true), shift.into());
            b.with_constant(Opcode::Mul, value, factor / self.step)
        });
        scaled.reduce(|sum, term| b.add(sum, term)).unwrap_or(b.u32(0))
    }

    /// The first element that `index` leads to.
    pub fn element(&self, b: &Builder<'c>, index: Value<'c>) -> Value<'c> {
        b.with_constant(Opcode::Add, b.with_constant(Opcode::Mul, index, self.step), self.start)
    }
}

fn common_divisor(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { common_divisor(other, one % other) }
}
