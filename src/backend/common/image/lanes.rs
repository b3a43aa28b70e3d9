//! What differs between code for one invocation and code for a vector of them: reaching memory.

use super::expression::{Expr, unwrap_all};
use super::format::Words;
use crate::ir::{Opcode, Type, Value};

/// The memory of a view.
#[derive(Clone, Copy)]
pub struct Texels<'a> {
    pub address: Expr<'a>,
    /// The size of one.
    pub bytes: u32,
    /// So many from the first may be read, even those that no lane asks for.
    pub count: Expr<'a>,
    /// Whether all that the view's extent names is among them. A null view's is not, nor that of a
    /// view with smaller texels than the shader says.
    pub is_whole: Expr<'a>,
    /// Whether the code serves this size alone, and so may be long to be quick.
    pub is_only_size: bool,
    /// Whether a texel is four channels of 16 bits, which a read may give in place of words.
    pub in_halves: bool,
    /// About how many lie between one row and the next.
    pub pitch: Expr<'a>,
}

/// The texel at index `line + x`, if the image has that line and the line has that x.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub line: Expr<'a>,
    pub x: Expr<'a>,
    pub has_line: Expr<'a>,
    pub has_x: Expr<'a>,
}

/// How the places of one read lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Any,
    /// In twos that lie on one line.
    Twos,
    /// The same, where the second is the first or the one after it.
    Pairs,
    /// The same, where the second has no weight unless it is the one after. It may then be any.
    Weighed,
}

pub trait Lanes<'a> {
    /// How many invocations a value may stand for.
    fn width(&self) -> u32;

    /// The words of each texel, or zeros where there is none.
    fn read(&self, texels: Texels<'a>, places: &[Place<'a>], spacing: Spacing) -> Vec<Words<'a>>;

    /// Stores the words of a texel, if there is one.
    fn write(&self, texels: Texels<'a>, place: Place<'a>, words: Words<'a>);
}

/// One invocation.
pub struct Alone<'a> {
    pub coherent: bool,
    /// A texel of zeros to read where there is none, in place of a branch.
    pub zeros: Option<Value<'a>>,
}

impl<'a> Lanes<'a> for Alone<'a> {
    fn width(&self) -> u32 {
        1
    }

    fn read(&self, texels: Texels<'a>, places: &[Place<'a>], _: Spacing) -> Vec<Words<'a>> {
        let (b, ty) = (texels.address.b, texels.ty());
        let zero = texels.address.with(b.u32(0));
        let load = |pointer| {
            let parts =
                Expr::lanes(b, b.load(ty, pointer, texels.bytes).set_volatile(self.coherent));
            std::array::from_fn(|index| parts.get(index).map_or(zero, |part| part.resize(b.i32())))
        };
        let read = |&place: &Place<'a>| {
            let (exists, pointer) = (texels.has(place), || texels.pointer(place.index()));
            match self.zeros {
                Some(zeros) => load(b.select(exists.value, pointer(), zeros)),
                None => exists.branch(|| load(pointer()), || [zero; 4]),
            }
        };
        places.iter().map(read).collect()
    }

    fn write(&self, texels: Texels<'a>, place: Place<'a>, words: Words<'a>) {
        let (b, ty) = (texels.address.b, texels.ty());
        let store = || {
            let parts = unwrap_all(words.map(|word| word.resize(ty.scalar())));
            let texel = b.vector(&parts[..ty.lanes() as usize]);
            b.store(texel, texels.pointer(place.index()), texels.bytes).set_volatile(self.coherent);
            []
        };
        texels.has(place).branch(store, || []);
    }
}

impl<'a> Texels<'a> {
    /// An integer or a vector of words that is as large as a texel.
    pub fn ty(self) -> Type<'a> {
        let b = self.address.b;
        if self.bytes > 4 { b.i32().vector(self.bytes / 4) } else { b.int(8 * self.bytes) }
    }

    /// Whether there is a texel at `place`, which is then safe to reach.
    pub fn has(self, place: Place<'a>) -> Expr<'a> {
        self.is_whole & place.has_line & place.has_x
    }

    /// The pointer to the texel at a scalar index.
    pub fn pointer(self, index: Expr<'a>) -> Value<'a> {
        let b = index.b;
        // A row of lanes may start before the first texel.
        let offset = index.cast(Opcode::SExt, b.i64()) * self.bytes as i32;
        b.offset(b.global_pointer(self.address.value), offset.value)
    }
}

impl<'a> Place<'a> {
    pub fn index(self) -> Expr<'a> {
        self.line + self.x
    }
}
