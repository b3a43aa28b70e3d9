//! The product of matrices in any layouts, by shuffles. It is what all faster forms are held to.

use super::Layout;
use crate::ir::{Builder, Call, Encoding, Fragment, MatrixProduct, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// How a product adds up: in at least 32 bits, and with one rounding at the end.
pub struct Sums<'c> {
    addend: Fragment<'c>,
    ty: Type<'c>,
}

impl<'c> Sums<'c> {
    pub fn new(b: &Builder<'c>, product: &MatrixProduct<'c>) -> Self {
        let widths = [product.a, product.b, product.c].map(|it| it.value.ty().scalar().bits());
        let bits = widths.into_iter().fold(32, u32::max);
        let is_float = product.c.value.ty().scalar().is_float();
        Self { addend: product.c, ty: if is_float { b.float(bits) } else { b.int(bits) } }
    }

    pub fn widen(&self, b: &Builder<'c>, fragment: Fragment<'c>) -> Value<'c> {
        widen(b, fragment, self.ty)
    }

    pub fn first(&self, b: &Builder<'c>) -> Vec<Value<'c>> {
        b.lanes(self.widen(b, self.addend))
    }

    pub fn add(&self, b: &Builder<'c>, [x, y]: [Value<'c>; 2], sum: Value<'c>) -> Value<'c> {
        if self.ty.is_float() { b.math("fmuladd", &[x, y, sum]) } else { b.add(b.mul(x, y), sum) }
    }

    pub fn result(&self, b: &Builder<'c>, sums: &[Value<'c>]) -> Value<'c> {
        b.resize_number(b.vector(sums), self.addend.value.ty(), false)
    }
}

/// `layouts` are those of A, B and C.
pub fn expand<'c>(
    b: &Builder<'c>,
    product: &MatrixProduct<'c>,
    [of_a, of_b, of_c]: &[Layout; 3],
) -> Value<'c> {
    let adding = Sums::new(b, product);
    let mut rows = Factor::new(b, adding.widen(b, product.a), of_a, of_c, 0);
    let mut columns = Factor::new(b, adding.widen(b, product.b), of_b, of_c, 1);
    let mut sums = adding.first(b);
    for k in 0..product.a.shape.columns {
        for (index, sum) in (0..).zip(&mut sums) {
            let [row, column] = of_c.coordinates(index * of_c.lanes);
            *sum = adding.add(b, [rows.fetch(b, [row, k]), columns.fetch(b, [k, column])], *sum);
        }
    }
    adding.result(b, &sums)
}

/// The same numbers, with components of type `to`.
pub fn widen<'c>(
    b: &Builder<'c>,
    Fragment { shape, value }: Fragment<'c>,
    to: Type<'c>,
) -> Value<'c> {
    let (ty, to) = (value.ty(), value.ty().with_scalar(to));
    match shape.encoding {
        Encoding::BFloat16 => {
            let bits = b.with_constant(Opcode::Shl, b.zext(value, ty.with_int(32)), 16);
            b.resize_float(b.bitcast(bits, ty.with_scalar(b.f32())), to)
        }
        encoding => b.resize_number(value, to, encoding == Encoding::Signed),
    }
}

/// A or B, as the lanes that hold the result read it.
struct Factor<'a, 'c> {
    components: Vec<Value<'c>>,
    layout: &'a Layout,
    /// The part of a slot that the reading lane decides, and the bits that it may have.
    own_slot: Value<'c>,
    own_bits: u32,
    fetched: FxHashMap<u32, Value<'c>>,
}

impl<'a, 'c> Factor<'a, 'c> {
    /// `axis` is the one that it has in common with the result.
    fn new(
        b: &Builder<'c>,
        value: Value<'c>,
        layout: &'a Layout,
        result: &Layout,
        axis: usize,
    ) -> Self {
        let slot_for = |lane| {
            let mut coordinates = [0; 2];
            coordinates[axis] = result.coordinates(lane)[axis];
            layout.slot(coordinates)
        };
        let own_slot = result.of_lane(b, b.llpc(Call::Lane, b.i32(), &[]), slot_for);
        let (components, own_bits) = (b.lanes(value), slot_for(result.lanes - 1));
        Self { components, layout, own_slot, own_bits, fetched: FxHashMap::default() }
    }

    /// The component that lane 0 needs at `coordinates`, and its like for each other lane.
    fn fetch(&mut self, b: &Builder<'c>, coordinates: [u32; 2]) -> Value<'c> {
        let (known, lanes) = (self.layout.slot(coordinates), self.layout.lanes);
        *self.fetched.entry(known).or_insert_with(|| {
            let own_lane = b.with_constant(Opcode::And, self.own_slot, (lanes - 1).into());
            let lane = b.with_constant(Opcode::Add, own_lane, (known % lanes).into());
            let shuffle = |own_index: u32| {
                let component = self.components[(known / lanes + own_index) as usize];
                b.llpc(Call::Shuffle, component.ty(), &[component, lane])
            };
            // A shuffle moves one index for all lanes, so each that some lane needs takes its own.
            let own_index = b.with_constant(Opcode::LShr, self.own_slot, lanes.ilog2().into());
            let others =
                (1..self.layout.length()).filter(|index| index & !(self.own_bits / lanes) == 0);
            others.fold(shuffle(0), |chosen, index| {
                b.select(b.equal(own_index, b.u32(index)), shuffle(index), chosen)
            })
        })
    }
}
