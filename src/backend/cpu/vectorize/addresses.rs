//! The addresses that the lanes of one access go to.

use super::guess::Guess;
use super::range::BufferRange;
use super::simd::{Mask, Simd, Spread};
use crate::backend::cpu::analysis::cover::Place;
use crate::backend::cpu::analysis::hunch::Hunch;
use crate::backend::cpu::analysis::indices::MAX_SPREAD;
use crate::backend::cpu::analysis::shape::Pattern;
use crate::backend::cpu::costs;
use crate::backend::cpu::prepare::arenas::Arena;
use crate::ir::{Opcode, Value};

/// What keeps an access inside its memory.
#[derive(Clone)]
pub enum Bounds<'c> {
    /// Nothing: the shader must, and inactive lanes must not touch memory.
    Trusted,
    /// The same, but reading within this range is harmless.
    Known(BufferRange<'c>),
    /// A test of each lane against this range.
    Checked(BufferRange<'c>),
    /// The arena's margins. Inactive lanes may read, and write to offset 0.
    Workgroup(Arena),
    /// The same, where each word of an invocation lies between those of its neighbours.
    Private(Arena),
}

impl<'c> Bounds<'c> {
    /// An offset in 64 bits. That into an arena is cut to what its margins cover.
    pub fn extended(&self, b: &Simd<'c>, offset: Value<'c>) -> Value<'c> {
        match self {
            Self::Workgroup(arena) | Self::Private(arena) => {
                b.sext(b.trunc(offset, b.int(arena.offset_bits())), b.i64())
            }
            _ => b.sext(offset, b.i64()),
        }
    }
}

/// `base + term + displacement` for each lane. A 32-bit sum wraps.
#[derive(Clone)]
pub struct Addresses<'a, 'c> {
    pub simd: &'a Simd<'c>,
    pub base: Value<'c>,
    pub term: Spread<'c>,
    pub displacement: i64,
    pub bounds: Bounds<'c>,
    /// The bytes of each value that the shader accesses here.
    pub unit: u32,
    /// How far ahead to prefetch.
    pub lead: Option<Value<'c>>,
    /// The first lane's term, if the others lie at constant distances from it.
    pub guess: Option<Guess<'c>>,
    /// What is worth a try if they have no guess.
    pub hunch: Option<Hunch>,
    /// Whether it is worth testing that they [lie close](super::nearby) when all else fails.
    pub may_be_near: bool,
    /// Whether the four words of each lane come as the parts of a [quad](super::quads), not as columns.
    pub is_quad: bool,
    /// Where the first lane's term points, if a [window](super::window) lets every lane read there.
    pub window: Option<Value<'c>>,
    /// Each lane's offset in its own buffer, where lanes use different buffers and the term is a
    /// whole address.
    pub own_offsets: Option<Spread<'c>>,
}

/// The lanes of each cluster lie at constant distances from its first, provided that `holds`.
pub struct Regular<'c> {
    pub firsts: Vec<Value<'c>>,
    /// How many lanes each has.
    pub cluster: u32,
    pub pattern: Pattern,
    pub holds: Value<'c>,
}

impl<'a, 'c> Addresses<'a, 'c> {
    /// The same addresses, so many bytes on.
    pub fn moved(&self, bytes: u32) -> Self {
        Self { displacement: self.displacement + i64::from(bytes), ..self.clone() }
    }

    pub fn is_arena(&self) -> bool {
        matches!(self.bounds, Bounds::Workgroup(_) | Bounds::Private(_))
    }

    pub fn is_checked(&self) -> bool {
        matches!(self.bounds, Bounds::Checked(_))
    }

    pub fn is_exact(&self) -> bool {
        self.term.shape.is_exact()
    }

    /// The distances between the lanes' addresses, be they certain or likely.
    pub fn pattern(&self) -> Option<Pattern> {
        let pattern = self.guess.and(self.term.shape.pattern())?;
        Some(match self.bounds {
            Bounds::Private(_) => Pattern::stride(self.simd.width, 4),
            _ => pattern.clone(),
        })
    }

    pub fn regular(&self) -> Option<Regular<'c>> {
        let (b, pattern, Guess { first, holds }) = (self.simd, self.pattern()?, self.guess?);
        let (term, scale) = match &self.bounds {
            Bounds::Known(range) | Bounds::Checked(range) => (range.first_term(b)?, 1),
            Bounds::Private(_) => (self.bounds.extended(b, first), b.width.into()),
            _ => (self.bounds.extended(b, first), 1),
        };
        let in_memory = || b.offset(self.base, b.with_constant(Opcode::Mul, term, scale));
        let displacement = b.u64((self.displacement as u64).wrapping_mul(scale));
        let first = b.offset(self.window.unwrap_or_else(in_memory), displacement);
        Some(Regular::whole(b, first, pattern, holds))
    }

    /// Prefetches ahead of each cluster whose lanes, with `bytes` each, fill much of their lines.
    pub fn prefetch(&self, regular: &Regular<'c>, bytes: u32) {
        const FIRST_CACHE: u32 = 3;
        const LINE: i64 = costs::CACHE_LINE as i64;
        let (b, own) = (self.simd, u64::from(bytes * regular.cluster));
        let Some(lead) = self.lead.filter(|_| regular.pattern.span() >= own / 2) else { return };
        let mut offsets: Vec<_> =
            (0..regular.cluster).map(|lane| regular.pattern.at(lane)).collect();
        offsets.sort_unstable();
        offsets.dedup_by(|offset, line| *offset < *line + LINE);
        if offsets.len() as u64 > (costs::SPARSEST_PREFETCH * own).div_ceil(LINE as u64) {
            return;
        }
        for cluster in 0..regular.firsts.len() as u32 {
            for &line in &offsets {
                let pointer = regular.at(b, Place { cluster, offset: line });
                b.prefetch(b.offset(pointer, lead), FIRST_CACHE);
            }
        }
    }

    /// The pointer that all lanes have, if they have one. It is `outside` if the access is out of
    /// range.
    pub fn single(&self, bytes: u32, outside: impl FnOnce() -> Value<'c>) -> Option<Value<'c>> {
        let pattern = self.pattern().filter(|pattern| pattern.is_uniform() && self.is_exact())?;
        let pointer = self.regular()?.firsts[0];
        Some(match self.is_checked() && self.window.is_none() {
            true => self.simd.select(self.fits(&pattern, bytes)?, pointer, outside()),
            false => pointer,
        })
    }

    /// Whether `bytes` of every lane of [`regular`](Self::regular), active or not, are within a
    /// known range.
    pub fn fits(&self, pattern: &Pattern, bytes: u32) -> Option<Value<'c>> {
        let (Bounds::Known(range) | Bounds::Checked(range)) = &self.bounds else { return None };
        let (lowest, highest) = pattern.bounds();
        let reach = self.displacement + lowest..self.displacement + highest + i64::from(bytes);
        range.holds(self.simd, reach)
    }

    /// The lanes of `mask` for which `bytes` are in range.
    pub fn admitted(&self, mask: Mask<'c>, bytes: u32) -> Mask<'c> {
        let (b, Bounds::Checked(range)) = (self.simd, &self.bounds) else { return mask };
        let terms = self.own_offsets.as_ref().unwrap_or(&self.term);
        let reach = self.displacement..self.displacement + i64::from(bytes);
        b.narrow(mask, Some(b.keep(range.holds_each(b, terms, reach))))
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
        let offsets = b.lanes(b.blend(mask, offsets, offsets.ty().zero()));
        offsets.into_iter().map(|offset| self.pointer(offset)).collect()
    }

    /// Each lane's pointer, for a load. Lanes outside `mask`, which is not empty, get an active
    /// lane's. Addresses that differ only in their displacement share most of the work.
    pub fn load_pointers(&self, mask: Mask<'c>) -> Vec<Value<'c>> {
        let b = self.simd;
        if let Some(regular) = (self.is_exact() && mask.is_none()).then(|| self.regular()).flatten()
        {
            return regular.pointers(b);
        }
        let (start, distances) = self.load_distances(mask);
        b.lanes(distances).into_iter().map(|each| b.offset(start, b.zext(each, b.i64()))).collect()
    }

    /// The same as one pointer, and a vector of distances from it that are not negative.
    pub fn load_distances(&self, mask: Mask<'c>) -> (Value<'c>, Value<'c>) {
        let b = self.simd;
        let terms = b.expand(&self.term);
        // A term may be negative by as much as the displacement. A bias saves extending its sign.
        let bias = match self.bounds {
            Bounds::Workgroup(arena) => 1 << (arena.offset_bits() - 1),
            _ if self.displacement.abs() <= MAX_SPREAD => MAX_SPREAD,
            _ => self.displacement,
        };
        let biased = |terms| b.with_constant(Opcode::Add, terms, bias as u64);
        let terms = match self.bounds {
            Bounds::Private(_) => return (self.base, self.offsets()),
            Bounds::Workgroup(_) => {
                b.with_constant(Opcode::And, biased(terms), 2 * bias as u64 - 1)
            }
            _ if mask.is_none() => biased(terms),
            _ => biased(b.blend(mask, terms, b.splat(b.first_active(&self.term, mask), b.width))),
        };
        (b.offset(self.base, b.u64((self.displacement - bias) as u64)), terms)
    }
}

impl<'c> Regular<'c> {
    /// All lanes as one cluster.
    pub fn whole(b: &Simd<'c>, first: Value<'c>, pattern: Pattern, holds: Value<'c>) -> Self {
        Self { firsts: vec![first], cluster: b.width, pattern, holds }
    }

    pub fn place(&self, lane: u32) -> Place {
        Place { cluster: lane / self.cluster, offset: self.pattern.at(lane % self.cluster) }
    }

    pub fn at(&self, b: &Simd<'c>, place: Place) -> Value<'c> {
        b.offset(self.firsts[place.cluster as usize], b.u64(place.offset as u64))
    }

    pub fn pointers(&self, b: &Simd<'c>) -> Vec<Value<'c>> {
        (0..b.width).map(|lane| self.at(b, self.place(lane))).collect()
    }
}
