//! The forms that a private array takes in place of scratch.

use super::Array;
use super::place::Place;
use crate::ir::{Builder, Opcode, Space, Value};
use rustc_hash::FxHashMap;

/// Up to so many choices, comparing the index with each is shorter than testing its bits.
const COMPARED_CHOICES: usize = 4;

/// The constant tables that have been made, by their bytes.
pub type Tables<'c> = FxHashMap<Vec<u8>, Value<'c>>;

impl<'c> Array<'c> {
    /// Its bytes, if it is only ever filled with the same constants.
    pub fn constant_bytes(&self) -> Option<Vec<u8>> {
        let (b, size) = (Builder::before(self.memory.alloca), self.element.bytes() as usize);
        let mut bytes = vec![None; self.memory.bytes as usize];
        for place in self.places.iter().filter(|place| place.access.is(Opcode::Store)) {
            let value = Some(place.access.operand(0));
            let value = value.filter(|value| value.is_constant() && place.is_constant())?;
            let mut targets = bytes.iter_mut().skip(place.start as usize * size);
            for lane in b.lanes(value) {
                for &byte in &lane.as_bits()?.to_le_bytes()[..lane.ty().bytes() as usize] {
                    if targets.next()?.replace(byte).is_some_and(|other| other != byte) {
                        return None;
                    }
                }
            }
        }
        Some(bytes.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// Reads constant memory, which an index must not leave.
    pub fn make_table(&self, b: &Builder<'c>, bytes: Vec<u8>, tables: &mut Tables<'c>) {
        let add = |bytes: &Vec<u8>| b.add_constant("data", b.bytes(bytes), Space::CONSTANT, 16);
        let table = *tables.entry(bytes).or_insert_with_key(add);
        self.replace_accesses(b, |place| {
            place.access.is(Opcode::Load).then(|| {
                let last = b.u32(place.choices(self.length) as u32 - 1);
                let element = place.element(b, b.math("umin", &[place.index(b), last]));
                let offset = b.with_constant(Opcode::Mul, element, self.element.bytes().into());
                let address = b.offset(table, b.zext(offset, b.i64()));
                b.load_invariant(place.access.ty(), address, self.element.bytes())
            })
        });
    }

    /// A run of registers, which an instruction indexes if all lanes agree on the index.
    pub fn make_vector(&self, b: &Builder<'c>) {
        let ty = self.element.vector(self.length as u32);
        let variable = b.alloca(ty, 4);
        let position = |place: &Place<'c>, index, lane| {
            b.with_constant(Opcode::Add, place.element(b, index), lane)
        };
        self.rewrite(b, |place, index, lane, stored| {
            let (whole, position) = (b.load(ty, variable, 4), position(place, index, lane));
            match stored {
                Some(new) => b.store(b.insert_element(whole, new, position), variable, 4),
                None => b.extract_element(whole, position),
            }
        });
    }

    /// A variable for each element. An index chooses among those that its strides can reach, and
    /// the others need no register unless they are read elsewhere.
    pub fn make_scalars(&self, b: &Builder<'c>) {
        let variables: Vec<_> = (0..self.length).map(|_| b.alloca(self.element, 4)).collect();
        self.rewrite(b, |place, index, lane, stored| {
            let reached =
                variables[(place.start + lane) as usize..].iter().step_by(place.step as usize);
            let reached: Vec<_> = reached.take(place.choices(self.length) as usize).collect();
            let load = |&&variable: &&Value<'c>| b.load(self.element, variable, 4);
            let Some(new) = stored else {
                return choose(b, index, reached.iter().map(load).collect());
            };
            for (choice, variable) in (0..).zip(&reached) {
                let value = match place.is_constant() {
                    true => new,
                    false => b.select(b.equal(index, b.u32(choice)), new, load(variable)),
                };
                b.store(value, **variable, 4);
            }
            new
        });
    }

    /// Replaces each access by `transfer` of its place, its index, each of its elements, and what
    /// is stored there if anything.
    fn rewrite(
        &self,
        b: &Builder<'c>,
        transfer: impl Fn(&Place<'c>, Value<'c>, u64, Option<Value<'c>>) -> Value<'c>,
    ) {
        self.replace_accesses(b, |place @ &Place { access, count, .. }| {
            let index = place.index(b);
            if access.is(Opcode::Load) {
                let lanes: Vec<_> =
                    (0..count).map(|lane| transfer(place, index, lane, None)).collect();
                return Some(b.bitcast(b.vector(&lanes), access.ty()));
            }
            let ty = self.element.times(count as u32);
            for (lane, new) in (0..).zip(b.lanes(b.bitcast(access.operand(0), ty))) {
                transfer(place, index, lane, Some(new));
            }
            None
        });
    }

    /// `build` gives the value of a load. None is erased before the end, as it may be an index.
    fn replace_accesses(&self, b: &Builder<'c>, build: impl Fn(&Place<'c>) -> Option<Value<'c>>) {
        let built = self.places.iter().map(|place| {
            b.move_before(place.access);
            (place.access, build(place))
        });
        let strays = self.strays.iter().map(|&Place { access, .. }| {
            (access, access.is(Opcode::Load).then(|| access.ty().zero()))
        });
        for (access, value) in built.chain(strays).collect::<Vec<_>>() {
            match value {
                Some(value) => access.replace_with(value),
                None => access.erase(),
            }
        }
    }
}

/// `values[index]`, or any of them for an index out of range.
fn choose<'c>(b: &Builder<'c>, index: Value<'c>, mut values: Vec<Value<'c>>) -> Value<'c> {
    if values.len() <= COMPARED_CHOICES {
        let pick =
            |others, (choice, &value)| b.select(b.equal(index, b.u32(choice)), value, others);
        return (1..).zip(&values[1..]).fold(values[0], pick);
    }
    for bit in 0..values.len().next_power_of_two().ilog2() {
        let is_odd = b.is_nonzero(b.and(index, b.u32(1 << bit)));
        let pick =
            |pair: &[Value<'c>]| pair.get(1).map_or(pair[0], |&odd| b.select(is_odd, odd, pair[0]));
        values = values.chunks(2).map(pick).collect();
    }
    values[0]
}
