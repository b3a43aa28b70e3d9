//! Reading texels that lie near each other, as whole vectors and a permutation.
//!
//! A *window* is one or two runs, each of as many texels as there are lanes.

use super::columns::{self, run_type, words};
use super::vectors::readable;
use crate::backend::common::image::{Expr, Place, Spacing, Texels, Words};
use crate::backend::cpu::Isa;
use crate::ir::{Builder, Type, Value};

/// The words in a register of AVX-512, which picks from two at once.
const REGISTER: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// One run from the first lane's texel on. It holds a row that is clamped or enlarged.
    Narrow,
    /// Two runs from there on, which hold a row at up to twice the step.
    Wide,
    /// A run for each half of the lanes. That also serves the two rows of a narrow workgroup.
    Halves,
}

impl Kind {
    /// The one that holds the most of one line.
    pub fn widest(width: u32) -> Self {
        if width < REGISTER { Self::Halves } else { Self::Wide }
    }

    /// Those that are worth a test, in order. For none, a load for each lane is about as quick.
    pub fn to_try(
        isa: Isa,
        width: u32,
        (texels, place, spacing): (Texels<'_>, Place<'_>, Spacing),
        is_likely_row: bool,
    ) -> &'static [Self] {
        let is_single = spacing == Spacing::Any;
        if width < Isa::Avx2.lanes() || (texels.bytes > 8 && !isa.permutes_two_registers()) {
            &[]
        } else if place.line.is_vector() {
            let is_one_gather = isa.gathers_quickly() && texels.bytes == 4 && is_single;
            if is_one_gather { &[] } else { &[Self::Halves] }
        } else if is_likely_row {
            &[Self::Narrow]
        } else if width < REGISTER {
            &[Self::Halves]
        } else if is_single && texels.bytes > 4 {
            &[Self::Narrow, Self::Wide]
        } else {
            &[Self::Wide]
        }
    }
}

/// The windows of one read.
pub struct Windows<'a> {
    /// Whether they lie within the view and hold every lane's texel.
    pub fit: Expr<'a>,
    kind: Kind,
    texels: Texels<'a>,
    width: u32,
    all: Vec<Window<'a>>,
}

/// It serves the places on one line.
struct Window<'a> {
    /// The index of the first lane's texel, and of each other that a run starts with.
    starts: Vec<Expr<'a>>,
    /// Where each lane finds each place: an index of a word, or of two halves, in a [`Table`].
    positions: Vec<Expr<'a>>,
    /// Whether each lane's places lie in it.
    holds: Expr<'a>,
    /// Whether it lies within the view.
    fits: Expr<'a>,
}

impl<'a> Window<'a> {
    fn new(
        kind: Kind,
        width: u32,
        texels: Texels<'a>,
        places: &[Place<'a>],
        spacing: Spacing,
    ) -> Self {
        let (line, b) = (places[0].line, texels.count.b);
        // What all lanes share stays scalar, and the rest is then the same for every line.
        let shared = if line.is_vector() { line.with(b.u32(0)) } else { line };
        let own = |at: &Place<'a>| if line.is_vector() { line + at.x } else { at.x.spread(width) };
        let lanes = if kind == Kind::Halves { width / 2 } else { width };
        let span = if kind == Kind::Wide { 2 * width } else { width } as i32;
        let first = own(&places[0]);
        let start = first.with(b.swizzle(first.value, (0..width).map(|at| at / lanes * lanes)));
        let near = first - start;
        let far = places.get(1).map(|next| own(next) - start);
        let holds = match far {
            None => near.below(span),
            Some(far) if spacing == Spacing::Twos => (near | far).below(span),
            Some(_) => near.below(span - 1),
        };
        // Ahead of the test, these serve every line and every read with the same x.
        let position = |distance| Table::position(kind, texels, distance);
        let (near, step) = position(near);
        let far =
            far.map(|far| if spacing == Spacing::Weighed { near + step } else { position(far).0 });
        let start_at = |lane| shared + first.with(b.lane(first.value, lane));
        let starts: Vec<_> = (0..width).step_by(lanes as usize).map(start_at).collect();
        let limit = readable(texels, places[0]).saturating_sub(span - 1);
        let fits = starts.iter().fold(line.flag(true), |all, start| all & start.below(limit));
        Self { starts, positions: [near].into_iter().chain(far).collect(), holds, fits }
    }
}

impl<'a> Windows<'a> {
    pub fn new(
        kind: Kind,
        width: u32,
        texels: Texels<'a>,
        places: &[Place<'a>],
        spacing: Spacing,
    ) -> Self {
        let lines = places.chunks(if spacing == Spacing::Any { 1 } else { 2 });
        let all: Vec<_> = lines.map(|it| Window::new(kind, width, texels, it, spacing)).collect();
        let holds = all.iter().fold(texels.count.flag(true), |all, next| all & next.holds);
        let fit = all.iter().fold(holds.all(), |all, next| all & next.fits);
        Self { fit, kind, texels, width, all }
    }

    /// Reads the memory that lies so many bytes after the texels. Needs them to [`fit`](Self::fit).
    pub fn read_beyond(&self, bytes: u32) -> Vec<Words<'a>> {
        let of_window = |window| match self.width {
            REGISTER => self.pick_from_tables(window, bytes),
            _ => self.pick_from_columns(window, bytes),
        };
        self.all.iter().flat_map(of_window).collect()
    }

    /// The window in order, in loads of so many texels.
    fn load(&self, window: &Window<'a>, beyond: u32, texels: u32) -> Vec<Value<'a>> {
        let (b, bytes) = (self.fit.b, self.texels.bytes);
        let length = if self.kind == Kind::Wide { 2 * self.width } else { self.width };
        let from = |&start| {
            let pointer = self.texels.pointer(start);
            (0..length).step_by(texels as usize).map(move |at| {
                b.load(run_type(b, bytes, texels), b.offset(pointer, b.u32(beyond + at * bytes)), 1)
            })
        };
        window.starts.iter().flat_map(from).collect()
    }

    /// With AVX2, which picks from one register.
    fn pick_from_columns(&self, window: &Window<'a>, beyond: u32) -> Vec<Words<'a>> {
        let (b, width) = (self.fit.b, self.width);
        let runs = self.load(window, beyond, width).into_iter();
        let runs: Vec<_> = runs.map(|run| columns::of_run(b, run, self.texels.bytes)).collect();
        let at = |position: &Expr<'a>| {
            let permute = |run: &Vec<Value<'a>>, word: usize| {
                b.call_intrinsic("x86.avx2.permd", &[], &[run[word], position.value])
            };
            let pick = |word| match &runs[..] {
                [low, high] => {
                    let own_half = (0..width).map(|lane| lane + lane / (width / 2) * width);
                    b.shuffle(permute(low, word), permute(high, word), own_half)
                }
                _ => permute(&runs[0], word),
            };
            words(b, &(0..runs[0].len()).map(pick).collect::<Vec<_>>())
        };
        window.positions.iter().map(at).collect()
    }

    fn pick_from_tables(&self, window: &Window<'a>, beyond: u32) -> Vec<Words<'a>> {
        let (b, texel_words) = (self.fit.b, self.texels.bytes.div_ceil(4));
        let loaded = self.load(window, beyond, REGISTER / texel_words).into_iter();
        let registers = loaded.map(|it| b.zext(it, b.i32().vector(REGISTER))).collect();
        let tables = Table::split(b, registers, texel_words);
        let at = |&position: &Expr<'a>| {
            let all = tables.iter().flat_map(|it| (0..it.words).map(move |word| (it, word)));
            let picked: Vec<_> = match self.texels.in_halves {
                true => all.flat_map(|(table, word)| table.halves(position, word)).collect(),
                false => all.map(|(table, word)| table.word(position, word)).collect(),
            };
            words(b, &picked)
        };
        window.positions.iter().map(at).collect()
    }
}

/// One or two registers with so many words of each texel of a window.
struct Table<'a> {
    registers: Vec<Value<'a>>,
    words: u32,
}

impl<'a> Table<'a> {
    /// Parts the first half of each texel from the second, for as long as that is needed.
    fn split(b: &Builder<'a>, registers: Vec<Value<'a>>, words: u32) -> Vec<Self> {
        if registers.len() <= 2 {
            return vec![Self { registers, words }];
        }
        let half = words / 2;
        let part = |first: u32| {
            let picks = || (0..REGISTER).map(move |at| at / half * words + at % half + first);
            let joined = registers.chunks(2).map(|pair| b.shuffle(pair[0], pair[1], picks()));
            Self::split(b, joined.collect(), half)
        };
        [0, half].into_iter().flat_map(part).collect()
    }

    /// The index of the first word of the texel at `distance`, and the step to the next texel's.
    fn position(kind: Kind, texels: Texels<'a>, distance: Expr<'a>) -> (Expr<'a>, i32) {
        let b = distance.b;
        if distance.ty().lanes() != REGISTER {
            return (distance, 1);
        }
        let one_in_second_half = |ty: Type<'a>, lanes: u32| {
            let numbers: Vec<_> = (0..lanes).map(|at| ty.int((2 * at / lanes).into())).collect();
            distance.with(Value::const_vector(&numbers))
        };
        let (index, step) = match kind {
            Kind::Narrow if texels.bytes > 4 => (distance * 2, 2),
            Kind::Halves => (distance + one_in_second_half(b.i32(), REGISTER) * REGISTER as i32, 1),
            _ => (distance, 1),
        };
        if !texels.in_halves {
            return (index, step);
        }
        let halves = b.bitcast(index.value, b.i16().vector(2 * REGISTER));
        let twice = index.with(b.swizzle(halves, (0..2 * REGISTER).map(|at| 2 * (at % REGISTER))));
        (twice * 2 + one_in_second_half(b.i16(), 2 * REGISTER), 2 * step)
    }

    fn word(&self, position: Expr<'a>, word: u32) -> Value<'a> {
        let (b, index) = (position.b, (position + word as i32).value);
        match self.registers[..] {
            [low, high] => {
                b.call_intrinsic("x86.avx512.vpermi2var.d.512", &[], &[low, index, high])
            }
            _ => b.call_intrinsic("x86.avx512.permvar.si.512", &[], &[self.registers[0], index]),
        }
    }

    /// The low and the high halves of a word. It needs two registers.
    fn halves(&self, position: Expr<'a>, word: u32) -> [Value<'a>; 2] {
        let (b, ty, index) = (position.b, position.ty(), position + 2 * word as i32);
        let [low, high] = [0, 1].map(|at| b.bitcast(self.registers[at], ty));
        let both = b.call_intrinsic("x86.avx512.vpermi2var.hi.512", &[], &[low, index.value, high]);
        [0, 1].map(|half| columns::part(b, both, half, REGISTER))
    }
}
