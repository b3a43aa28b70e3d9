//! Vectors of one lane for each invocation, and masks over them.

use crate::backend::cpu::analysis::groups::LONGEST_ROW;
use crate::backend::cpu::analysis::shape::{Pattern, Shape};
use crate::backend::cpu::{Isa, costs};
use crate::ir::{Builder, IntPredicate, Module, Opcode, Space, Type, Value};
use std::cell::{Cell, OnceCell};

/// A value of the shader: the first lane's scalar if its shape is exact, and otherwise a vector.
#[derive(Clone)]
pub struct Spread<'c> {
    pub value: Value<'c>,
    pub shape: Shape,
}

impl<'c> Spread<'c> {
    pub fn uniform(value: Value<'c>) -> Self {
        Self { value, shape: Shape::UNIFORM }
    }

    pub fn varying(value: Value<'c>) -> Self {
        Self { value, shape: Shape::Varying }
    }
}

/// A vector in memory.
#[derive(Clone, Copy)]
pub struct Shelved<'c> {
    pub start: Value<'c>,
    pub ty: Type<'c>,
}

impl<'c> Shelved<'c> {
    pub fn pointer(self, b: &Simd<'c>, lane: Value<'c>) -> Value<'c> {
        let bytes = self.ty.scalar().bytes().into();
        b.offset(self.start, b.with_constant(Opcode::Mul, b.zext(lane, b.i64()), bytes))
    }

    pub fn lane(self, b: &Simd<'c>, lane: Value<'c>) -> Value<'c> {
        b.load(self.ty.scalar(), self.pointer(b, lane), 1)
    }
}

/// The active lanes, as a vector of truths. `None` is all of them.
pub type Mask<'c> = Option<Value<'c>>;

/// A builder that knows the vector width.
///
/// Without mask registers, a truth is kept as 32 equal bits, which is what x86 compares give and
/// blends take. LLVM would pack a vector of `i1` into narrow lanes between blocks, and unpack it
/// again.
pub struct Simd<'c> {
    builder: Builder<'c>,
    pub width: u32,
    pub isa: Isa,
    /// A bit for each lane that can be active here, as after `if (id % 4 == 0)`.
    pub possible: Cell<u64>,
    sink: OnceCell<Value<'c>>,
    staging: OnceCell<[Value<'c>; 2]>,
}

impl<'c> std::ops::Deref for Simd<'c> {
    type Target = Builder<'c>;

    fn deref(&self) -> &Builder<'c> {
        &self.builder
    }
}

impl<'c> Simd<'c> {
    pub fn new(module: Module<'c>, width: u32, isa: Isa) -> Self {
        Self {
            builder: Builder::new(module),
            width,
            isa,
            possible: Cell::new(u64::MAX),
            sink: OnceCell::new(),
            staging: OnceCell::new(),
        }
    }

    pub fn truths(&self) -> Type<'c> {
        if self.isa.has_mask_registers() { self.bool() } else { self.i32() }.vector(self.width)
    }

    /// The type in which a value of scalar type `ty` and of `shape` is kept.
    pub fn kept_type(&self, ty: Type<'c>, shape: &Shape) -> Type<'c> {
        match shape {
            Shape::Exact(..) => ty,
            _ if ty.is_bool() => self.truths(),
            _ => ty.vector(self.width),
        }
    }

    /// Turns a vector of `i1` into truths, and leaves any other value alone.
    pub fn keep(&self, value: Value<'c>) -> Value<'c> {
        if value.ty() == self.bool().vector(self.width) {
            self.sext(value, self.truths())
        } else {
            value
        }
    }

    /// Truths as a vector of `i1`.
    pub fn condition(&self, truths: Value<'c>) -> Value<'c> {
        if truths.ty().scalar().is_bool() {
            truths
        } else {
            self.icmp(IntPredicate::SLT, truths, truths.ty().zero())
        }
    }

    /// The vector of a value, with truths for `i1`.
    pub fn expand(&self, spread: &Spread<'c>) -> Value<'c> {
        match &spread.shape {
            Shape::Exact(..) if spread.value.ty().is_bool() => {
                self.splat(self.sext(spread.value, self.truths().scalar()), self.width)
            }
            Shape::Exact(pattern, _) => self.follow(spread.value, pattern),
            _ => spread.value,
        }
    }

    /// The vector of a value that is not known to be truths.
    pub fn natural(&self, spread: &Spread<'c>) -> Value<'c> {
        if let Shape::Exact(pattern, _) = &spread.shape {
            self.follow(spread.value, pattern)
        } else {
            spread.value
        }
    }

    /// The vector that starts with `first` and follows `pattern`.
    pub fn follow(&self, first: Value<'c>, pattern: &Pattern) -> Value<'c> {
        let splat = self.splat(first, self.width);
        if pattern.is_uniform() {
            return splat;
        }
        self.add(splat, self.per_lane(|lane| first.ty().int(pattern.at(lane) as u64)))
    }

    /// A constant vector.
    pub fn per_lane(&self, constant: impl Fn(u32) -> Value<'c>) -> Value<'c> {
        Value::const_vector(&(0..self.width).map(constant).collect::<Vec<_>>())
    }

    pub fn lane_numbers(&self) -> Value<'c> {
        self.per_lane(|lane| self.u32(lane))
    }

    pub fn mask_truths(&self, mask: Mask<'c>) -> Value<'c> {
        mask.unwrap_or_else(|| self.truths().ones())
    }

    /// The lanes of `mask` for which `truths` hold.
    pub fn narrow(&self, mask: Mask<'c>, truths: Mask<'c>) -> Mask<'c> {
        mask.into_iter().chain(truths).reduce(|a, b| self.and(a, b))
    }

    /// A bit for each active lane, in an integer as wide as the vector is long.
    pub fn bits(&self, mask: Mask<'c>) -> Value<'c> {
        let ty = self.int(self.width);
        mask.map_or(ty.ones(), |truths| self.bitcast(self.condition(truths), ty))
    }

    /// The same in an integer of at least a word.
    pub fn lane_word(&self, mask: Mask<'c>) -> Value<'c> {
        self.zext(self.bits(mask), self.int(self.width.max(32)))
    }

    /// A bit for each lane in which a truth holds, if that differs by lane and is known.
    pub fn constant_lanes(&self, truths: &Spread<'c>) -> Option<u64> {
        (!truths.shape.is_exact() && truths.value.is_constant()).then_some(())?;
        let bit = |lane| Some(u64::from(truths.value.element(lane)?.as_u64()? != 0) << lane);
        (0..self.width).map(bit).sum()
    }

    /// The lanes that can be active, if those are at most half.
    pub fn few_lanes(&self) -> Option<Vec<u32>> {
        let lanes: Vec<_> =
            (0..self.width).filter(|lane| self.possible.get() >> lane & 1 == 1).collect();
        (2 * lanes.len() <= self.width as usize).then_some(lanes)
    }

    pub fn any(&self, truths: Value<'c>) -> Value<'c> {
        self.is_nonzero(self.folded_bits(Opcode::Or, truths))
    }

    pub fn all(&self, mask: Mask<'c>) -> Value<'c> {
        let bits = mask.map_or(self.flag(true), |truths| self.folded_bits(Opcode::And, truths));
        self.equal(bits, bits.ty().ones())
    }

    /// Whether `some`, a part of `mask`, is all of it.
    pub fn covers(&self, some: Mask<'c>, mask: Mask<'c>) -> Value<'c> {
        self.not(self.any(self.xor(self.mask_truths(some), self.mask_truths(mask))))
    }

    /// Calls a `masked.*` intrinsic, whose pointer is argument `pointer`.
    pub fn masked(
        &self,
        name: &str,
        ty: Type<'c>,
        pointer: usize,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        self.call_intrinsic(name, &[ty, arguments[pointer].ty()], arguments)
    }

    /// The pointer that 64-bit offsets count from.
    pub fn address_zero(&self) -> Value<'c> {
        self.pointer(Space::FLAT).zero()
    }

    /// The elements of type `ty` that lie so many bits into each lane's word.
    pub fn fields(&self, words: Value<'c>, ty: Type<'c>, shift: impl Fn(u32) -> u32) -> Value<'c> {
        let lanes = 0..words.ty().lanes();
        // An integer is mostly extended again, but a half is converted from a packed vector.
        if ty == self.f16() && lanes.clone().all(|lane| shift(lane).is_multiple_of(16)) {
            let halves = self.bitcast(words, self.int(16).vector(2 * lanes.end));
            let picked =
                self.swizzle(halves, lanes.clone().map(|lane| 2 * lane + shift(lane) / 16));
            return self.bitcast(picked, ty.vector(lanes.end));
        }
        let shifts =
            Value::const_vector(&lanes.map(|lane| self.u32(shift(lane))).collect::<Vec<_>>());
        self.low_bits_as(if shifts.is_zero() { words } else { self.lshr(words, shifts) }, ty)
    }

    /// The low bits of each word, as elements of type `ty`.
    pub fn low_bits_as(&self, words: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let ty = ty.vector(words.ty().lanes());
        self.bitcast(self.trunc(words, ty.as_int()), ty)
    }

    /// Two places that have room for an address and the longest row of each lane.
    pub fn staging(&self) -> [Value<'c>; 2] {
        let ty = self.i8().array_of((self.width * (8 + LONGEST_ROW)).into());
        *self.staging.get_or_init(|| [(); 2].map(|()| self.alloca(ty, 64)))
    }

    /// Eight bytes that take a store that robust access drops.
    pub fn sink(&self) -> Value<'c> {
        *self.sink.get_or_init(|| self.alloca(self.i64(), 8))
    }

    /// The bits of truths that have first been combined into one register, which saves packing
    /// them.
    fn folded_bits(&self, opcode: Opcode, mut truths: Value<'c>) -> Value<'c> {
        while let Some(half) = Some(truths.ty().lanes() / 2)
            .filter(|&half| half >= self.isa.lanes() && !self.isa.has_mask_registers())
        {
            truths = self.binary(
                opcode,
                self.swizzle(truths, 0..half),
                self.swizzle(truths, half..2 * half),
            );
        }
        self.bitcast(self.condition(truths), self.int(truths.ty().lanes()))
    }

    pub fn both(&self, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        match (a.as_u64(), b.as_u64()) {
            (Some(1), _) => b,
            (_, Some(1)) => a,
            _ => self.and(a, b),
        }
    }

    /// An if-else whose first arm is the quick one, which the code is laid out for.
    pub fn usually(
        &self,
        condition: Value<'c>,
        quick: impl FnOnce() -> Vec<Value<'c>>,
        slow: impl FnOnce() -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        let before = self.block();
        let values = self.if_else(condition, quick, slow);
        if let Some(branch) = before.terminator().filter(|_| condition.as_u64().is_none()) {
            self.favour_first_way(branch, costs::QUICK_FORM_ODDS);
        }
        values
    }

    /// `new` in the active lanes and `old` in the others.
    pub fn blend(&self, mask: Mask<'c>, new: Value<'c>, old: Value<'c>) -> Value<'c> {
        mask.map_or(new, |truths| self.select(self.condition(truths), new, old))
    }

    /// The value in the first active lane, of which there must be one.
    pub fn first_active(&self, spread: &Spread<'c>, mask: Mask<'c>) -> Value<'c> {
        match (&spread.shape, mask) {
            (Shape::Exact(pattern, _), _) if pattern.is_uniform() || mask.is_none() => spread.value,
            (_, None) => self.lane(spread.value, 0),
            _ => {
                let lane = self.lowest_bit(self.lane_word(mask));
                self.extract_element(self.natural(spread), lane)
            }
        }
    }

    /// Stores vectors in the first place of [`staging`](Self::staging), for a loop that takes their
    /// lanes one by one. LLVM would store a vector again for each.
    pub fn shelve(&self, vectors: &[Value<'c>]) -> Vec<Shelved<'c>> {
        let (place, mut at) = (self.staging()[0], 0);
        let shelve = |&vector: &Value<'c>| {
            let start = self.offset(place, self.u64(at));
            self.store(vector, start, 1);
            at += u64::from(vector.ty().bytes());
            Shelved { start, ty: vector.ty() }
        };
        vectors.iter().map(shelve).collect()
    }

    /// A loop over the active lanes. `body` gets the lane and the carried values, and gives their
    /// next values.
    pub fn for_each_active(
        &self,
        mask: Mask<'c>,
        initial: &[Value<'c>],
        body: impl FnOnce(Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> Vec<Value<'c>> {
        self.for_each_bit(self.lane_word(mask), initial, body)
    }
}
