//! The addresses that the lanes of one access go to.

use super::guess::Guess;
use super::simd::{Mask, Simd, Spread};
use crate::ir::{IntPredicate, Opcode, Value};
use crate::target::cpu::analysis::shape::Pattern;
use crate::target::cpu::prepare::arenas::Arena;

const MAX_DISPLACEMENT: i64 = 1 << 28;

/// What keeps an access inside its memory.
#[derive(Clone)]
pub enum Bounds<'c> {
    /// Nothing: the shader must, and inactive lanes must not touch memory.
    Trusted,
    /// The same, but reading within this range is harmless.
    Known { range: Value<'c> },
    /// A check of these offsets against this range.
    Checked { offsets: Spread<'c>, range: Spread<'c> },
    /// The arena's margins. Inactive lanes may read, and write to offset 0.
    Workgroup(Arena),
    /// The same, where each word of an invocation lies between those of its neighbours.
    Private(Arena),
}

/// `base + term + displacement` for each lane. A 32-bit sum wraps.
#[derive(Clone)]
pub struct Place<'a, 'c> {
    simd: &'a Simd<'c>,
    base: Value<'c>,
    term: Spread<'c>,
    displacement: i64,
    bounds: Bounds<'c>,
    /// For a term whose pattern is only likely.
    guess: Option<Guess<'c>>,
}

/// The lanes lie at constant distances from the first, provided that `holds`.
pub struct Regular<'c> {
    pub first: Value<'c>,
    pub pattern: Pattern,
    pub holds: Value<'c>,
}

impl<'a, 'c> Place<'a, 'c> {
    /// Displacements and distances are added to the first lane's term in 64 bits. That equals the
    /// wrapping sum of a valid offset as long as they are small, so large ones go into the term.
    pub fn new(
        simd: &'a Simd<'c>,
        base: Value<'c>,
        mut term: Spread<'c>,
        mut displacement: i64,
        bounds: Bounds<'c>,
    ) -> Self {
        let (lowest, highest) = match bounds {
            Bounds::Workgroup(arena) | Bounds::Private(arena) => {
                (-i64::from(arena.reach()), arena.reach().into())
            }
            _ => (-256, MAX_DISPLACEMENT),
        };
        let is_too_wide = |pattern: &Pattern| match bounds {
            Bounds::Private(_) => !pattern.is_uniform(),
            _ => pattern.span() > highest as u64,
        };
        if term.shape.pattern().is_some_and(is_too_wide) {
            term = Spread::varying(simd.expand(&term));
        }
        let mut bounds = bounds;
        if !(lowest..=highest).contains(&displacement) {
            let moved = std::mem::take(&mut displacement) as u64;
            term.value = simd.with_constant(Opcode::Add, term.value, moved);
            if let Bounds::Checked { offsets, .. } = &mut bounds {
                offsets.value = simd.with_constant(Opcode::Add, offsets.value, moved);
            }
        }
        Self { simd, base, term, displacement, bounds, guess: None }
    }

    /// Lets a term with a likely pattern use it. `guess` is for the term plus `displacement`.
    pub fn with_guess(
        mut self,
        displacement: i64,
        guess: impl FnOnce() -> Option<Guess<'c>>,
    ) -> Self {
        if !self.is_exact()
            && self.term.shape.pattern().is_some()
            && displacement == self.displacement
        {
            self.guess = guess();
        }
        self
    }

    /// The same place, so many bytes on.
    pub fn moved(&self, bytes: u32) -> Self {
        Self { displacement: self.displacement + i64::from(bytes), ..self.clone() }
    }

    pub fn is_arena(&self) -> bool {
        matches!(self.bounds, Bounds::Workgroup(_) | Bounds::Private(_))
    }

    pub fn is_exact(&self) -> bool {
        self.term.shape.is_exact()
    }

    /// The distances between the lanes' addresses, be they certain or likely.
    pub fn pattern(&self) -> Option<Pattern> {
        let pattern =
            self.term.shape.pattern().filter(|_| self.is_exact() || self.guess.is_some())?;
        Some(if let Bounds::Private(_) = self.bounds {
            Pattern::stride(self.simd.width, 4)
        } else {
            pattern.clone()
        })
    }

    pub fn regular(&self) -> Option<Regular<'c>> {
        let (b, pattern) = (self.simd, self.pattern()?);
        let Guess { first, holds } =
            self.guess.unwrap_or(Guess { first: self.term.value, holds: b.flag(true) });
        let (first, scale) = match self.bounds {
            Bounds::Workgroup(arena) => (self.contained(first, arena), 1),
            Bounds::Private(arena) => (self.contained(first, arena), b.width.into()),
            _ => (b.sext(first, b.i64()), 1),
        };
        let start = b.offset(self.base, b.with_constant(Opcode::Mul, first, scale));
        Some(Regular {
            first: b.offset(start, b.u64((self.displacement as u64).wrapping_mul(scale))),
            pattern,
            holds,
        })
    }

    fn contained(&self, term: Value<'c>, arena: Arena) -> Value<'c> {
        let b = self.simd;
        b.sext(b.trunc(term, b.int(arena.offset_bits())), b.i64())
    }

    /// The pointer that all lanes have, if they have one. It is `outside` if the access is out of
    /// range.
    pub fn single(&self, bytes: u32, outside: impl FnOnce() -> Value<'c>) -> Option<Value<'c>> {
        self.pattern().filter(|pattern| pattern.is_uniform() && self.is_exact())?;
        let (b, pointer) = (self.simd, self.regular()?.first);
        Some(match &self.bounds {
            Bounds::Checked { offsets, range } => b.select(
                self.is_within(offsets.value, self.limit(range, bytes)),
                pointer,
                outside(),
            ),
            _ => pointer,
        })
    }

    /// Whether `bytes` of every lane of [`regular`](Self::regular), active or not, are within a
    /// known range.
    pub fn fits(&self, pattern: &Pattern, bytes: u32) -> Option<Value<'c>> {
        let range = match &self.bounds {
            Bounds::Known { range } => *range,
            Bounds::Checked { range, .. } if range.shape.is_uniform() => range.value,
            _ => return None,
        };
        let (b, first) = (self.simd, self.guess.map_or(self.term.value, |guess| guess.first));
        let start =
            b.add(b.sext(first, b.i64()), b.u64((self.displacement + pattern.bounds().0) as u64));
        let limit = b.math(
            "usub.sat",
            &[b.zext(range, b.i64()), b.u64(pattern.span() + u64::from(bytes) - 1)],
        );
        Some(b.icmp(IntPredicate::ULT, start, limit))
    }

    /// The first offset at which `bytes` no longer fit.
    fn limit(&self, range: &Spread<'c>, bytes: u32) -> Value<'c> {
        self.simd.math("usub.sat", &[range.value, range.value.ty().int((bytes - 1).into())])
    }

    fn is_within(&self, term: Value<'c>, limit: Value<'c>) -> Value<'c> {
        let b = self.simd;
        b.icmp(
            IntPredicate::ULT,
            b.with_constant(Opcode::Add, term, self.displacement as u64),
            limit,
        )
    }

    /// The lanes of `mask` for which `bytes` are in range.
    pub fn admitted(&self, mask: Mask<'c>, bytes: u32) -> Mask<'c> {
        let Bounds::Checked { offsets, range } = &self.bounds else { return mask };
        let b = self.simd;
        let limit =
            b.expand(&Spread { value: self.limit(range, bytes), shape: range.shape.clone() });
        b.narrow(mask, Some(b.keep(self.is_within(b.expand(offsets), limit))))
    }

    pub fn base(&self) -> Value<'c> {
        self.base
    }

    /// Each lane's distance from the base. It is not negative in lanes that may use it.
    pub fn offsets(&self) -> Value<'c> {
        let b = self.simd;
        let offsets = b.with_constant(Opcode::Add, b.expand(&self.term), self.displacement as u64);
        let within =
            |arena: Arena| b.with_constant(Opcode::And, offsets, (arena.reach() - 1).into());
        match self.bounds {
            Bounds::Workgroup(arena) => within(arena),
            Bounds::Private(arena) => {
                let word = b.with_constant(Opcode::Mul, within(arena), b.width.into());
                b.add(word, b.per_lane(|lane| b.u32(4 * lane)))
            }
            _ => offsets,
        }
    }

    /// The pointer for one of [`offsets`](Self::offsets).
    pub fn pointer(&self, offset: Value<'c>) -> Value<'c> {
        self.simd.offset(self.base, self.simd.zext(offset, self.simd.i64()))
    }

    /// Each lane's pointer, for a store. Lanes outside `mask`, which only an arena may have, get
    /// offset 0.
    pub fn store_pointers(&self, mask: Mask<'c>) -> Vec<Value<'c>> {
        let b = self.simd;
        if mask.is_none() {
            return self.load_pointers(None);
        }
        let offsets = self.offsets();
        b.lanes(b.blend(mask, offsets, offsets.ty().zero()))
            .into_iter()
            .map(|offset| self.pointer(offset))
            .collect()
    }

    /// Each lane's pointer, for a load. Lanes outside `mask`, which is not empty, get an active
    /// lane's. Places that differ only in their displacement share most of the work.
    pub fn load_pointers(&self, mask: Mask<'c>) -> Vec<Value<'c>> {
        let b = self.simd;
        if let Some(regular) = (self.is_exact() && mask.is_none()).then(|| self.regular()).flatten()
        {
            return regular.pointers(b);
        }
        let terms = b.expand(&self.term);
        // A term may be negative by as much as the displacement. A bias saves extending its sign.
        let bias = match self.bounds {
            Bounds::Workgroup(arena) => 1 << (arena.offset_bits() - 1),
            _ => MAX_DISPLACEMENT,
        };
        let biased = |terms| b.with_constant(Opcode::Add, terms, bias as u64);
        let terms = match self.bounds {
            Bounds::Private(_) => {
                return b.lanes(self.offsets()).into_iter().map(|at| self.pointer(at)).collect();
            }
            Bounds::Workgroup(_) => {
                b.with_constant(Opcode::And, biased(terms), 2 * bias as u64 - 1)
            }
            _ if mask.is_none() => biased(terms),
            _ => biased(b.blend(mask, terms, b.splat(b.first_active(&self.term, mask), b.width))),
        };
        let start = b.offset(self.base, b.u64((self.displacement - bias) as u64));
        b.lanes(terms).into_iter().map(|term| b.offset(start, b.zext(term, b.i64()))).collect()
    }

    pub fn is_checked(&self) -> bool {
        matches!(self.bounds, Bounds::Checked { .. })
    }
}

impl<'c> Regular<'c> {
    pub fn at(&self, b: &Simd<'c>, distance: i64) -> Value<'c> {
        b.offset(self.first, b.u64(distance as u64))
    }

    pub fn pointers(&self, b: &Simd<'c>) -> Vec<Value<'c>> {
        (0..b.width).map(|lane| self.at(b, self.pattern.at(lane))).collect()
    }
}
