//! Finds the private memory in which a routine reads each operand and writes its result.
//!
//! A matrix is copied only if the shader has computed with its components. Otherwise a routine reads
//! it where another has left it, and works in place in the shader's own arrays of matrices.

use crate::backend::cpu::prepare::private_arrays::{self, Keeping};
use crate::ir::{
    Affine, Builder, Call, Effects, Footprint, Function, Opcode, PrivateArray, Type, Value,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::iter::successors;

/// Where a matrix lies, with a word for each component.
#[derive(Clone, Copy)]
pub struct Home<'c> {
    pub pointer: Value<'c>,
    /// The shader's array that it is in, if any.
    array: Option<usize>,
}

pub struct Homes<'a, 'c> {
    b: &'a Builder<'c>,
    /// The arrays whose elements are words, or can become words.
    arrays: Vec<PrivateArray<'c>>,
    /// The array of each of their loads and stores.
    owners: FxHashMap<Value<'c>, usize>,
    /// The arrays that routines work in.
    entered: BTreeSet<usize>,
    /// The variable of each result that goes into no array.
    variables: FxHashMap<Value<'c>, Value<'c>>,
    /// The variables for copies, by the operand's number and its length. A copy is used at once.
    copies: FxHashMap<(usize, u32), Value<'c>>,
    /// The matrix calls, each with what stands for its result.
    replaced: Vec<(Value<'c>, Option<Value<'c>>)>,
    /// The stores that routines have taken over.
    stores: Vec<Value<'c>>,
}

impl<'a, 'c> Homes<'a, 'c> {
    pub fn new(b: &'a Builder<'c>, function: Function<'c>) -> Self {
        let mut arrays = PrivateArray::all_in(function);
        arrays.retain(|array| {
            array.elements().all(|element| element.bits() == 32)
                || private_arrays::narrow_element(array).is_some()
        });
        let accesses = arrays
            .iter()
            .enumerate()
            .flat_map(|(index, array)| array.accesses.iter().map(move |&access| (access, index)));
        let (owners, (entered, variables, copies, replaced, stores)) =
            (accesses.collect(), Default::default());
        Self { b, arrays, owners, entered, variables, copies, replaced, stores }
    }

    /// The home of what `call` gives. Leaves the builder where the routine must run.
    pub fn of_result(&mut self, call: Value<'c>) -> Home<'c> {
        let (b, ty) = (self.b, call.ty());
        if let Some((home, stores)) = self.stored_at_once(call) {
            b.move_before(stores[0]);
            self.entered.extend(home.array);
            self.stores.extend(stores);
            self.replaced.push((call, Some(ty.zero())));
            return home;
        }
        b.move_after(call);
        let pointer = self.variable(call);
        let word = |index| b.load(word_type(b, ty), b.offset(pointer, b.u32(4 * index)), 4);
        let component = |index| {
            private_arrays::convert_element(b, word(index), ty.scalar(), ty.scalar().is_float())
        };
        self.replaced
            .push((call, Some(b.vector(&(0..ty.lanes()).map(component).collect::<Vec<_>>()))));
        b.move_before(call);
        Home { pointer, array: None }
    }

    /// The home of what `call` stores. Leaves the builder where the routine must run.
    pub fn of_stored(&mut self, call: Value<'c>, matrix: Value<'c>) -> Value<'c> {
        self.b.move_before(call);
        self.replaced.push((call, None));
        self.of_operand(0, matrix, call, |_| true)
    }

    /// The homes of two factors, the addend and the result. Leaves the builder likewise.
    pub fn of_product(&mut self, call: Value<'c>, operands: [Value<'c>; 3]) -> [Value<'c>; 4] {
        let first_store = self.stores.len();
        let result = self.of_result(call);
        let place = self.stores.get(first_store).copied().unwrap_or(call);
        // The routine may write over the addend, but over no other part of what it reads.
        let is_result = |home: Home<'c>| {
            Affine::of(home.pointer).distance_to(&Affine::of(result.pointer)) == Some(0)
        };
        let [x, y, addend] = [0, 1, 2].map(|index| {
            let is_safe =
                |home: Home<'c>| home.array != result.array || (index == 2 && is_result(home));
            self.of_operand(index, operands[index], place, is_safe)
        });
        [x, y, addend, result.pointer]
    }

    /// Gives the arrays that routines work in their words, and removes what routines have replaced.
    pub fn finish(self) {
        for array in self.entered.into_iter().map(|index| &self.arrays[index]) {
            if let Some(element) = private_arrays::narrow_element(array) {
                let keeping = if element.is_float() { Keeping::Floats } else { Keeping::Bits };
                private_arrays::widen(self.b, array, element, keeping);
            }
        }
        self.stores.into_iter().for_each(Value::erase);
        for (call, result) in self.replaced {
            match result {
                Some(result) => call.replace_with(result),
                None => call.erase(),
            }
        }
    }

    fn variable(&mut self, call: Value<'c>) -> Value<'c> {
        *self.variables.entry(call).or_insert_with(|| words(self.b, call.ty()))
    }

    /// `place` is where the routine runs, and `is_safe` says whether it can read from an array.
    fn of_operand(
        &mut self,
        index: usize,
        matrix: Value<'c>,
        place: Value<'c>,
        is_safe: impl Fn(Home<'c>) -> bool,
    ) -> Value<'c> {
        let (b, ty) = (self.b, matrix.ty());
        if let Some(call) = made_by(matrix) {
            return self.variable(call);
        }
        if let Some(home) = self.still_in_array(matrix, place).filter(|&home| is_safe(home)) {
            self.entered.extend(home.array);
            return home.pointer;
        }
        let copy = *self.copies.entry((index, ty.lanes())).or_insert_with(|| words(b, ty));
        for (at, component) in (0..).zip(b.lanes(matrix)) {
            let word = private_arrays::convert_element(
                b,
                component,
                word_type(b, ty),
                ty.scalar().is_float(),
            );
            b.store(word, b.offset(copy, b.u32(4 * at)), 4);
        }
        copy
    }

    /// The place that `matrix` was loaded from, if nothing writes that array until `place`.
    fn still_in_array(&self, matrix: Value<'c>, place: Value<'c>) -> Option<Home<'c>> {
        let loads = components(matrix).filter(|loads| loads[0].block() == place.block())?;
        let home = self.spanned_by(&loads)?;
        let writes = |other: &Value<'c>| {
            other.is(Opcode::Store) && self.owners.get(other).copied() == home.array
        };
        let before = successors(place.previous(), |it| it.previous()).take_while(|it| !writes(it));
        before.filter(|other| loads.contains(other)).nth(loads.len() - 1).map(|_| home)
    }

    /// The stores that take the result of `call`, if that is all that happens to it and meanwhile.
    fn stored_at_once(&self, call: Value<'c>) -> Option<(Home<'c>, Vec<Value<'c>>)> {
        let count = call.ty().lanes() as usize;
        let effects = successors(call.next(), |it| it.next()).filter(|&it| has_effect(it));
        let stores: Vec<_> = effects.take(count).collect();
        let takes = |(index, store): (usize, &Value<'c>)| {
            store.is(Opcode::Store)
                && store.operand(0).has_one_use()
                && picks(store.operand(0), index) == Some(call)
        };
        let is_all = stores.len() == count
            && call.users().len() == count
            && stores.iter().enumerate().all(takes);
        Some((self.spanned_by(&stores).filter(|_| is_all)?, stores))
    }

    /// The start of `accesses`, if they go to neighbouring elements of one array.
    fn spanned_by(&self, accesses: &[Value<'c>]) -> Option<Home<'c>> {
        let first = *accesses.first()?;
        let (array, pointer) = (self.owners.get(&first)?, first.address()?);
        let (start, step) = (Affine::of(pointer), i64::from(first.moved_type().bytes()));
        let follows = |(index, access): (i64, &Value<'c>)| {
            let distance = || start.distance_to(&Affine::of(access.address()?));
            self.owners.get(access) == Some(array) && distance() == Some(index * step)
        };
        (0..).zip(accesses).all(follows).then_some(Home { pointer, array: Some(*array) })
    }
}

/// What a home holds each component of a matrix as.
fn word_type<'c>(b: &Builder<'c>, matrix: Type<'c>) -> Type<'c> {
    if matrix.scalar().is_float() { b.f32() } else { b.i32() }
}

fn words<'c>(b: &Builder<'c>, matrix: Type<'c>) -> Value<'c> {
    b.alloca(word_type(b, matrix).array_of(matrix.lanes().into()), 4)
}

fn has_effect(instruction: Value<'_>) -> bool {
    let is_pure = |call: Call| matches!(call.effects(), Effects::Speculatable | Effects::Pure);
    Footprint::of(instruction).is_some() || !Call::of(instruction).is_none_or(is_pure)
}

/// The load or the product whose result `matrix` is, if only taken apart and put together again.
fn made_by(matrix: Value<'_>) -> Option<Value<'_>> {
    let whole = components(matrix).map_or(Some(matrix), |components| {
        let whole = picks(components[0], 0).filter(|whole| whole.ty() == matrix.ty())?;
        (0..).zip(components).all(|(index, it)| picks(it, index) == Some(whole)).then_some(whole)
    });
    whole.filter(|&whole| matches!(Call::of(whole), Some(Call::MatrixAccess | Call::MatrixProduct)))
}

/// The vector that `component` is taken from, if it is the one at `index`.
fn picks(component: Value<'_>, index: usize) -> Option<Value<'_>> {
    let is_picked =
        component.is(Opcode::ExtractElement) && component.operand(1).as_u64() == Some(index as u64);
    is_picked.then(|| component.operand(0))
}

/// The scalars that `matrix` is put together from.
fn components(matrix: Value<'_>) -> Option<Vec<Value<'_>>> {
    let mut found = vec![None; matrix.ty().lanes() as usize];
    let chain = successors(Some(matrix), |it| it.is(Opcode::InsertElement).then(|| it.operand(0)));
    for insertion in chain.filter(|it| it.is(Opcode::InsertElement)) {
        found.get_mut(insertion.operand(2).as_u64()? as usize)?.get_or_insert(insertion.operand(1));
    }
    found.into_iter().collect()
}
