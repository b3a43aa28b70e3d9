//! Chooses how a vector of lanes moves its texels.
//!
//! | Texels | Read | Write |
//! |---|---|---|
//! | Sure to be one row | One vector | One vector |
//! | Near each other, by a test | [`Windows`] | A vector for each half of the lanes |
//! | Others | [`scattered`] | A loop over the lanes |
//! | Others, of an unknown size | A loop over the lanes | The same |

use super::columns::{self, part, run_type, words};
use super::windows::{Kind, Windows};
use super::{prefetch, scattered};
use crate::backend::common::image::{Alone, Expr, Lanes, Place, Spacing, Texels, Words};
use crate::backend::cpu::{Isa, costs};
use crate::ir::{Opcode, Value};

pub struct Vectors<'a> {
    pub isa: Isa,
    pub width: u32,
    /// The lanes that write. All lanes read, which is safe and takes less.
    pub mask: Expr<'a>,
    /// The first lane's x, if the lanes are one row.
    pub first_x: Option<Expr<'a>>,
    /// Whether they mostly are.
    pub is_likely_row: bool,
    /// Whether the code is to be short, with no prefetch and no way for texels near each other.
    pub is_brief: bool,
}

impl<'a> Lanes<'a> for Vectors<'a> {
    fn width(&self) -> u32 {
        self.width
    }

    fn read(&self, texels: Texels<'a>, places: &[Place<'a>], spacing: Spacing) -> Vec<Words<'a>> {
        let b = self.mask.b;
        let picks_halves = self.isa.permutes_two_registers() && self.width >= self.isa.lanes();
        let texels = Texels { in_halves: texels.in_halves && picks_halves, ..texels };
        let varies =
            |at: &Place<'a>| [at.line, at.x, at.has_line, at.has_x].iter().any(|it| it.is_vector());
        if !places.iter().any(varies) {
            return Alone { coherent: false, zeros: None }.read(texels, places, spacing);
        } else if self.first_x.is_none() && texels.is_only_size {
            return self.read_anywhere(texels, places, spacing);
        }
        let run = |&place: &Place<'a>| match self.first_x {
            Some(x) => self.read_row(texels, place, place.line + x),
            None => self.read_each(texels, place),
        };
        let read = |at| words(b, &columns::of_run(b, run(at), texels.bytes));
        places.iter().map(|at| columns::as_read(texels, read(at))).collect()
    }

    fn write(&self, texels: Texels<'a>, place: Place<'a>, words: Words<'a>) {
        let (b, width) = (self.mask.b, self.width);
        let run = columns::to_run(b, &words.map(|word| word.spread(width).value), texels.bytes);
        let (active, index) = (self.mask & texels.has(place), place.index().spread(width));
        let (firsts, mut is_quick) = match self.first_x {
            Some(x) => (vec![place.line + x], active.flag(true)),
            None => {
                let half = width.min(self.isa.lanes()) / 2;
                let first_of_half =
                    index.with(b.swizzle(index.value, (0..width).map(|at| at / half * half)));
                let steps: Vec<_> = (0..width).map(|lane| b.u32(lane % half)).collect();
                let is_in_order =
                    index.equals(first_of_half + index.with(Value::const_vector(&steps)));
                let firsts = (0..width)
                    .step_by(half as usize)
                    .map(|lane| index.with(b.lane(index.value, lane)));
                (firsts.collect(), active.flag(texels.is_only_size) & (is_in_order | !active).all())
            }
        };
        let is_masked = self.isa.has_mask_registers();
        if !is_masked {
            is_quick = is_quick & active.all();
        }
        let quick = || {
            for (at, &first) in (0..).zip(&firsts) {
                let share =
                    |all: Value<'a>| part(b, all, at, all.ty().lanes() / firsts.len() as u32);
                let pointer = texels.pointer(first);
                if self.first_x.is_some() && texels.is_only_size && !self.is_brief {
                    prefetch::ahead(texels, first, width);
                }
                if is_masked {
                    let (run, mask) = self.in_elements(share(run), share(active.value));
                    b.call_intrinsic(
                        "masked.store",
                        &[run.ty(), pointer.ty()],
                        &[run, pointer, mask],
                    );
                } else {
                    b.store(share(run), pointer, 1);
                }
            }
            []
        };
        is_quick.usually(quick, || {
            self.copy_each(texels, index, active, run, |image, staged| (staged, image));
            []
        });
    }
}

impl<'a> Vectors<'a> {
    /// Lanes that read one row from `first_x` on.
    pub fn row(isa: Isa, width: u32, first_x: Expr<'a>) -> Self {
        let mask = first_x.flag(false);
        Self { isa, width, mask, first_x: Some(first_x), is_likely_row: true, is_brief: false }
    }

    /// `first` in the first lane, and one more in each that follows.
    pub fn numbered_from(&self, first: Expr<'a>) -> Expr<'a> {
        let numbers: Vec<_> = (0..self.width).map(|lane| first.b.u32(lane)).collect();
        first + first.with(Value::const_vector(&numbers))
    }

    /// A run as elements that one instruction can mask, and their mask.
    fn in_elements(&self, run: Value<'a>, mask: Value<'a>) -> (Value<'a>, Value<'a>) {
        let (b, texels) = (self.mask.b, mask.ty().lanes());
        match run.ty().lanes() / texels / 2 {
            0 => (run, mask),
            each => (
                b.bitcast(run, b.i64().vector(each * texels)),
                b.swizzle(mask, (0..each * texels).map(|element| element / each)),
            ),
        }
    }

    fn read_row(&self, texels: Texels<'a>, place: Place<'a>, first: Expr<'a>) -> Value<'a> {
        let (b, pointer) = (self.mask.b, texels.pointer(first));
        if texels.is_only_size && !self.is_brief {
            prefetch::ahead(texels, first, self.width);
        }
        let ty = run_type(b, texels.bytes, self.width);
        if self.isa.masks_moves(texels.bytes) {
            let (zeros, mask) =
                self.in_elements(ty.zero(), texels.has(place).spread(self.width).value);
            let overloads = [zeros.ty(), pointer.ty()];
            return b
                .bitcast(b.call_intrinsic("masked.load", &overloads, &[pointer, mask, zeros]), ty);
        }
        let whole = || [first.with(b.load(ty, pointer, 1))];
        texels.has(place).all().usually(whole, || [first.with(self.read_each(texels, place))])[0]
            .value
    }

    fn read_each(&self, texels: Texels<'a>, place: Place<'a>) -> Value<'a> {
        let zeros = run_type(self.mask.b, texels.bytes, self.width).zero();
        self.copy_each(texels, place.index(), texels.has(place), zeros, |image, staged| {
            (image, staged)
        })
    }

    /// Puts `run` on the stack, copies each active lane's texel from the first to the second of the
    /// pointers that `way` gives, and reads the run back.
    fn copy_each(
        &self,
        texels: Texels<'a>,
        index: Expr<'a>,
        active: Expr<'a>,
        run: Value<'a>,
        way: impl Fn(Value<'a>, Value<'a>) -> (Value<'a>, Value<'a>),
    ) -> Value<'a> {
        let b = self.mask.b;
        let [indices, staged] = [index.spread(self.width).value, run].map(|vector| {
            let place = b.alloca(vector.ty(), 16);
            b.store(vector, place, 16);
            place
        });
        let bits = active.spread(self.width).bits().resize(b.i64());
        b.for_each_bit(bits.value, &[], |lane, _| {
            let own = |array, bytes: u32| {
                b.offset(array, b.with_constant(Opcode::Mul, lane, bytes.into()))
            };
            let pointer = texels.pointer(bits.with(b.load(b.i32(), own(indices, 4), 4)));
            let (from, into) = way(pointer, own(staged, texels.bytes));
            b.store(b.load(texels.ty(), from, 1), into, 1);
            Vec::new()
        });
        b.load(run.ty(), staged, 16)
    }

    fn read_anywhere(
        &self,
        texels: Texels<'a>,
        places: &[Place<'a>],
        spacing: Spacing,
    ) -> Vec<Words<'a>> {
        let (b, isa, width) = (self.mask.b, self.isa, self.width.min(self.isa.lanes()));
        let in_register = |register| {
            let own = move |all: Expr<'a>| match all.is_vector() {
                true => all.with(part(b, all.value, register, width)),
                false => all,
            };
            places.iter().map(move |&Place { line, x, has_line, has_x }| {
                let [line, x, has_line, has_x] = [line, x, has_line, has_x].map(own);
                Place { line, x, has_line, has_x }
            })
        };
        let parts: Vec<_> = (0..self.width / width).flat_map(in_register).collect();
        if places[0].line.is_vector() && !self.is_brief {
            let step = match spacing {
                Spacing::Any => costs::CACHE_LINE / texels.bytes,
                _ => costs::LANES_FOR_A_PREFETCH,
            };
            prefetch::below(texels, places[0].index(), step);
        }
        let kinds = Kind::to_try(isa, width, (texels, places[0], spacing), self.is_likely_row);
        let kinds = if self.is_brief { &[] } else { kinds };
        let all = self.read_first_that_fits(kinds, texels, &parts, spacing);
        let joined = |index: usize| {
            let parts: Vec<_> =
                all[index..].iter().step_by(4 * places.len()).map(|it| it.value).collect();
            if all[index].is_vector() { all[index].with(b.concatenate(parts)) } else { all[index] }
        };
        let all: Vec<_> = (0..4 * places.len()).map(joined).collect();
        let own = |(words, place): (&Words<'a>, &Place<'a>)| {
            let has_line = place.has_line | place.x.flag(!place.has_line.is_vector());
            words.map(|word| (has_line & place.has_x).select(word, 0))
        };
        all.as_chunks().0.iter().zip(places).map(own).collect()
    }

    /// The words of `places`, each of which is one register of lanes.
    fn read_first_that_fits(
        &self,
        kinds: &[Kind],
        texels: Texels<'a>,
        places: &[Place<'a>],
        spacing: Spacing,
    ) -> Vec<Expr<'a>> {
        let width = self.width.min(self.isa.lanes());
        let Some((&kind, rest)) = kinds.split_first() else {
            // Lanes that share a line mostly fit a window, or else take long steps along it.
            let shares_line = !places[0].line.is_vector();
            let lines = places.iter().step_by(if spacing == Spacing::Any { 1 } else { 2 });
            for place in lines.filter(|_| shares_line && !self.is_brief && !self.is_likely_row) {
                prefetch::below(texels, place.index(), costs::LANES_FOR_A_PREFETCH);
            }
            let is_usual = !shares_line && !self.is_brief;
            let all = scattered::read(self.isa, width, texels, places, spacing, is_usual);
            return all.into_iter().flat_map(|words| columns::as_read(texels, words)).collect();
        };
        let windows = Windows::new(kind, width, texels, places, spacing);
        let near = || windows.read_beyond(0).concat();
        let others = || self.read_first_that_fits(rest, texels, places, spacing);
        match rest.is_empty() && !places[0].line.is_vector() {
            true => windows.fit.usually_on_lists(near, others),
            false => windows.fit.branch_on_lists(near, others),
        }
    }
}

/// How many texels may be read for a place: none if all lanes lack its line.
pub fn readable<'a>(texels: Texels<'a>, place: Place<'a>) -> Expr<'a> {
    match place.has_line.is_vector() {
        true => texels.count,
        false => place.has_line.select(texels.count, 0),
    }
}
