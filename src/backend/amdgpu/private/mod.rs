//! Keeps private arrays out of scratch, even where their index is a variable.

mod homes;
mod place;

use super::costs::arrays as costs;
use crate::Result;
use crate::ir::{Builder, Cfg, Function, Module, Opcode, PrivateArray, Timeline, Type, Uniformity};
use crate::model::Unit;
use place::Place;
use std::ops::Range;

/// The longest run of registers that an instruction can index.
const LONGEST_RUN: u64 = 32;

/// A private array as a row of its smallest elements.
struct Array<'c> {
    memory: PrivateArray<'c>,
    element: Type<'c>,
    length: u64,
    places: Vec<Place<'c>>,
    /// Accesses out of range, which unrolling leaves behind conditions that never hold.
    strays: Vec<Place<'c>>,
}

enum Home {
    Table(Vec<u8>),
    Vector,
    Scalars,
}

/// LLVM's own pass does not see through byte offsets.
pub fn run(_: &mut Unit<'_>, function: Function<'_>) -> Result<()> {
    let mut arrays = PrivateArray::all_in(function);
    if arrays.is_empty() {
        return Ok(());
    }
    arrays.sort_by_key(|array| array.bytes);
    let (cfg, timeline) = (Cfg::new(function), Timeline::new(Cfg::new(function)));
    let uniformity = Uniformity::of_subgroup(&cfg);
    let (mut held, mut chosen) = (Vec::<(Range<usize>, u64)>::new(), Vec::new());
    for array in arrays.into_iter().filter_map(Array::new) {
        let is_uniform = |place: &Place<'_>| {
            place.variables().all(|value| uniformity.is_uniform_at(&cfg, value, place.access))
        };
        let Some(home) = array.home(array.places.iter().all(is_uniform)) else { continue };
        let bytes = array.memory.bytes;
        if !matches!(home, Home::Table(_)) && bytes > costs::UNCOUNTED_BYTES {
            let life = timeline.life_of(&array.memory).unwrap_or_default();
            let beside =
                held.iter().filter(|(other, _)| other.start < life.end && life.start < other.end);
            if beside.map(|(_, bytes)| bytes).sum::<u64>() + bytes > costs::LIVE_BYTES {
                continue;
            }
            held.push((life, bytes));
        }
        chosen.push((array.memory.alloca, home));
    }
    let (b, mut tables) = (Builder::new(function.module()), homes::Tables::default());
    for (alloca, home) in chosen {
        // Its places are found anew, as an index may have been a load of an earlier array.
        let Some(array) = PrivateArray::of(alloca).and_then(Array::new) else { continue };
        b.move_before(alloca);
        match home {
            Home::Table(bytes) => array.make_table(&b, bytes, &mut tables),
            Home::Vector => array.make_vector(&b),
            Home::Scalars => array.make_scalars(&b),
        }
    }
    crate::lower::promote_whole_variables(function);
    Ok(())
}

impl<'c> Array<'c> {
    fn new(memory: PrivateArray<'c>) -> Option<Self> {
        let is_plain = |element: Type<'c>| element.bits() >= 8 && element.bits().is_power_of_two();
        if memory.accesses.iter().any(|access| access.is_volatile())
            || !memory.elements().all(is_plain)
        {
            return None;
        }
        let element = memory.elements().min_by_key(|ty| ty.bits())?;
        let length = memory.bytes / u64::from(element.bytes());
        let places = memory.accesses.iter().map(|&access| Place::of(access, element.bytes()));
        let places = places.collect::<Option<Vec<_>>>()?.into_iter();
        let (places, strays): (Vec<_>, _) = places.partition(|place| place.choices(length) > 0);
        Some(Self { memory, element, length, places, strays })
    }

    /// `None` if scratch is the best.
    fn home(&self, has_uniform_indices: bool) -> Option<Home> {
        let indexed = || self.places.iter().filter(|place| !place.is_constant());
        let choices = |place: &Place<'_>| place.choices(self.length);
        let selects = |place: &Place<'_>| choices(place) * place.count;
        let most = |place: &Place<'_>| match place.access.is(Opcode::Load) {
            true => costs::CHOICES_OF_A_LOAD,
            false => costs::CHOICES_OF_A_STORE,
        };
        let is_costly = indexed().any(|place| selects(place) > costs::SELECTS_BEFORE_A_TABLE);
        if let Some(bytes) = is_costly.then(|| self.constant_bytes()).flatten() {
            return Some(Home::Table(bytes));
        }
        let is_long = indexed().any(|place| choices(place) > costs::CHOICES_BEFORE_A_RUN);
        if has_uniform_indices && is_long && self.length <= LONGEST_RUN {
            return Some(Home::Vector);
        }
        let is_affordable = indexed().all(|place| choices(place) <= most(place))
            && indexed().map(selects).sum::<u64>() <= costs::SELECTS;
        is_affordable.then_some(Home::Scalars)
    }
}

/// Says what needs scratch in a finished module, but for spills.
pub fn explain(module: Module<'_>) -> Vec<String> {
    let functions = module.functions().into_iter().filter(|function| function.entry().is_some());
    let functions: Vec<_> = functions.collect();
    let explain_array = |array: PrivateArray<'_>| {
        let indexed = array.steps.iter().filter(|step| !step.operand(1).is_constant());
        let cause = match indexed.map(|step| step.line()).max() {
            Some(Some(line)) => format!(", as line {line} indexes it by a variable"),
            Some(None) => ", as it is indexed by a variable".to_owned(),
            None => String::new(),
        };
        format!("a private variable of {} bytes is in scratch{cause}", array.bytes)
    };
    let arrays = functions.iter().flat_map(|&function| PrivateArray::all_in(function));
    let calls = "the shader is cut into functions, which keep values in scratch across calls";
    arrays.map(explain_array).chain((functions.len() > 1).then(|| calls.to_owned())).collect()
}
