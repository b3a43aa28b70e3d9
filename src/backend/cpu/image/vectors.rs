//! Chooses how a vector of lanes moves its texels.
//!
//! | Texels | Read | Write |
//! |---|---|---|
//! | Sure to be one row | One vector | One vector |
//! | Near each other in each half of the lanes, by a test | [`windows`] | A vector for each half |
//! | Others | [`scattered`] | A loop over the lanes |
//! | Others, of an unknown size | A loop over the lanes | The same |

use super::columns::{self, part, run_type, words};
use super::{scattered, windows};
use crate::backend::common::image::{Alone, Expr, Lanes, Place, Spacing, Texels, Words};
use crate::backend::cpu::Isa;
use crate::ir::{Opcode, Value};

pub struct Vectors<'a> {
    pub isa: Isa,
    pub width: u32,
    /// The lanes that write. All lanes read, which is safe and takes less.
    pub mask: Expr<'a>,
    /// The first lane's x, if the lanes are one row.
    pub first_x: Option<Expr<'a>>,
}

impl<'a> Lanes<'a> for Vectors<'a> {
    fn width(&self) -> u32 {
        self.width
    }

    fn read(&self, texels: Texels<'a>, places: &[Place<'a>], spacing: Spacing) -> Vec<Words<'a>> {
        let b = self.mask.b;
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
        places.iter().map(|at| words(b, &columns::of_run(b, run(at), texels.bytes))).collect()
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
        let copy_lowest = |left: &[Value<'a>]| {
            let lane = b.math("cttz", &[left[0], b.flag(true)]);
            let own = |array, bytes: u32| {
                b.offset(array, b.with_constant(Opcode::Mul, lane, bytes.into()))
            };
            let pointer = texels.pointer(bits.with(b.load(b.i32(), own(indices, 4), 4)));
            let (from, into) = way(pointer, own(staged, texels.bytes));
            b.store(b.load(texels.ty(), from, 1), into, 1);
            let left = bits.with(left[0]) & (bits.with(left[0]) - 1);
            (vec![left.value], (!left.equals(0)).value)
        };
        bits.equals(0).branch(
            || [],
            || {
                b.do_while(&[bits.value], copy_lowest);
                []
            },
        );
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
        let anywhere = || scattered::read(isa, width, texels, &parts, spacing).concat();
        let all = match windows::find(isa, width, texels, &parts, spacing) {
            Some(windows) => windows.fit.usually_on_lists(|| windows.read().concat(), anywhere),
            None => anywhere(),
        };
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
}

/// How many texels may be read for a place: none if all lanes lack its line.
pub fn readable<'a>(texels: Texels<'a>, place: Place<'a>) -> Expr<'a> {
    match place.has_line.is_vector() {
        true => texels.count,
        false => place.has_line.select(texels.count, 0),
    }
}
