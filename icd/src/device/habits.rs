//! Notices that a pipeline is dispatched the same way again and again.
//!
//! Programs pass sizes and strides as push constants, and bind buffers that could overlap. Code that
//! knows them has no loops, divisions or tests left, and can start all of its loads at once.

use crate::pipeline::{Loaded, Pending};
use llpc::abi::BufferDescriptor;
use llpc::{Repeated, Resource};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The dispatches after which code of their own is worth compiling.
const REPEATS: u32 = 12;

/// The sets of push constants that one grid may have code for. All further ones share code for the
/// words in which no dispatch has differed, as where one of them is a time or a counter.
const MOST_EXACT: usize = 6;

/// The grids that a pipeline keeps track of, and the variants that it may ever get.
const MOST_SITES: usize = 256;
const MOST_VARIANTS: usize = 48;

/// What a dispatch has, but for its push constants. The sets are those of [`Repeated`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub workgroups: [u32; 3],
    pub unwritten: ResourceSet,
    pub whole_vectors: ResourceSet,
}

/// What may differ between the dispatches of a [`Site`].
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub words: &'a [u32],
    /// As in [`Repeated`].
    pub settled: ResourceSet,
    /// The sum of their addresses.
    pub place: u64,
}

/// A bit for each of the first resources. Nothing is promised of later ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ResourceSet(pub u64);

impl ResourceSet {
    pub fn of(resources: &[Resource], is_member: impl Fn(&Resource) -> bool) -> Self {
        let members = (0..u64::BITS).zip(resources).filter(|(_, resource)| is_member(resource));
        Self(members.map(|(index, _)| 1 << index).sum())
    }

    /// Those of these buffers that overlap none of the `written`. An array of them has no
    /// `descriptor`, and may overlap all.
    pub fn apart_from(
        self,
        written: impl Iterator<Item = usize>,
        descriptor: impl Fn(usize) -> Option<BufferDescriptor>,
    ) -> Self {
        let end = |buffer: BufferDescriptor| buffer.address + u64::from(buffer.range);
        let are_apart = |(one, other): (_, BufferDescriptor)| {
            end(one) <= other.address || end(other) <= one.address
        };
        written.fold(self, |rest, index| {
            let written = descriptor(index);
            rest.filter(|read| {
                read != index && written.zip(descriptor(read)).is_some_and(are_apart)
            })
        })
    }

    pub fn contains(self, index: usize) -> bool {
        self.0.unbounded_shr(index as u32) & 1 != 0
    }

    pub fn members(self) -> impl Iterator<Item = u32> {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros)
    }

    pub fn filter(self, is_kept: impl Fn(usize) -> bool) -> Self {
        Self(self.members().filter(|&index| is_kept(index as usize)).map(|index| 1 << index).sum())
    }
}

/// How far one dispatch brings its habit toward code of its own.
#[derive(Clone, Copy)]
pub enum Worth {
    AtOnce,
    /// The shares must add up to one, over [`REPEATS`] dispatches or more.
    Share(f32),
}

#[derive(Default)]
pub struct Habits {
    sites: FxHashMap<Site, Seen>,
    variants: usize,
}

struct Seen {
    exact: Vec<Habit>,
    common: Habit,
}

struct Habit {
    /// `None` for a word that varies.
    push_words: Vec<Option<u32>>,
    /// The buffers that were settled at every dispatch.
    settled: ResourceSet,
    /// The last [`Given::place`], and the dispatches that had another one than the one before.
    place: u64,
    moves: u32,
    dispatches: u32,
    shares: f32,
    code: Option<Pending>,
}

impl Habit {
    fn new(push_words: impl Iterator<Item = Option<u32>>) -> Self {
        let settled = ResourceSet(u64::MAX);
        Self {
            push_words: push_words.collect(),
            settled,
            place: 0,
            moves: 0,
            dispatches: 0,
            shares: 0.0,
            code: None,
        }
    }

    fn fits(&self, words: &[u32]) -> bool {
        self.push_words.iter().zip(words).all(|(own, word)| own.is_none_or(|own| own == *word))
    }
}

impl Habits {
    /// Counts a dispatch, and gives its own code once that is ready. `compile` starts on such code.
    pub fn note(
        &mut self,
        site: &Site,
        Given { words, settled, place }: Given<'_>,
        worth: Worth,
        compile: impl FnOnce(Repeated) -> Pending,
    ) -> Option<Arc<Loaded>> {
        let exact = || Habit::new(words.iter().copied().map(Some));
        if !self.sites.contains_key(site) {
            if self.sites.len() >= MOST_SITES {
                self.sites.retain(|_, seen| {
                    seen.exact.iter().chain([&seen.common]).any(|it| it.code.is_some())
                });
            }
            self.sites.insert(*site, Seen { exact: Vec::new(), common: exact() });
        }
        let Seen { exact: all, common } = self.sites.get_mut(site)?;
        if !common.fits(words) {
            let kept = common
                .push_words
                .iter()
                .zip(words)
                .map(|(own, word)| own.filter(|own| own == word));
            *common = Habit::new(kept);
        }
        let position = all.iter().position(|habit| habit.fits(words)).unwrap_or(all.len());
        if position == all.len() && position < MOST_EXACT {
            all.push(exact());
        }
        let habit = all.get_mut(position).unwrap_or(common);
        if habit.settled.0 & !settled.0 != 0 {
            (habit.settled.0, habit.code) = (habit.settled.0 & settled.0, None);
        }
        let has_moved = std::mem::replace(&mut habit.place, place) != place && habit.dispatches > 0;
        habit.moves = habit.moves.saturating_add(has_moved.into());
        habit.dispatches = habit.dispatches.saturating_add(1);
        let is_due = match worth {
            Worth::AtOnce => true,
            Worth::Share(share) => {
                habit.shares += share;
                habit.dispatches >= REPEATS && habit.shares >= 1.0
            }
        };
        if habit.code.is_none() && is_due && self.variants < MOST_VARIANTS {
            self.variants += 1;
            habit.code = Some(compile(Repeated {
                workgroups: site.workgroups,
                push_words: habit.push_words.clone(),
                unwritten: site.unwritten.members().collect(),
                settled: habit.settled.members().collect(),
                is_streamed: habit.moves > habit.dispatches / 2,
                whole_vectors: site.whole_vectors.members().collect(),
                ..Repeated::default()
            }));
        }
        habit.code.as_ref()?.get()?.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The push constants of each variant that these dispatches ask for.
    fn variants(dispatches: impl Iterator<Item = [u32; 2]>) -> Vec<Vec<Option<u32>>> {
        let (mut habits, mut asked) = (Habits::default(), Vec::new());
        let site = Site::default();
        for words in dispatches {
            habits.note(
                &site,
                Given { words: &words, ..Given::default() },
                Worth::Share(1.0 / 16.0),
                |repeated| {
                    asked.push(repeated.push_words);
                    Pending::default()
                },
            );
        }
        asked
    }

    #[test]
    fn constants_that_take_turns_each_get_code() {
        let asked = variants((0..100).map(|turn| [7, turn % 2]));
        assert_eq!(asked, [[Some(7), Some(0)], [Some(7), Some(1)]]);
    }

    #[test]
    fn a_habit_waits_until_its_shares_add_up() {
        assert_eq!([15, 16].map(|times| variants((0..times).map(|_| [7, 7])).len()), [0, 1]);
    }

    #[test]
    fn code_is_dropped_when_a_buffer_is_not_settled_as_it_expects() {
        let (mut habits, mut asked) = (Habits::default(), Vec::new());
        for settled in [0b011, 0b111, 0b110, 0b011].map(ResourceSet) {
            habits.note(
                &Site::default(),
                Given { settled, ..Given::default() },
                Worth::AtOnce,
                |repeated| {
                    asked.push(repeated.settled);
                    Pending::default()
                },
            );
        }
        assert_eq!(asked, [vec![0, 1], vec![1]]);
    }

    #[test]
    fn buffers_are_streamed_if_most_dispatches_have_others() {
        let is_streamed = |dispatches_a_place: u64| {
            let (mut habits, mut asked) = (Habits::default(), Vec::new());
            for turn in 0..20 {
                let given =
                    Given { place: 256 * (1 + turn / dispatches_a_place), ..Given::default() };
                habits.note(&Site::default(), given, Worth::Share(1.0), |repeated| {
                    asked.push(repeated.is_streamed);
                    Pending::default()
                });
            }
            asked
        };
        assert_eq!([1, 4, 20].map(is_streamed), [[true], [false], [false]]);
    }

    #[test]
    fn a_counter_is_left_out() {
        assert_eq!(variants((0..100).map(|frame| [7, frame])), [[Some(7), None]]);
    }

    #[test]
    fn code_is_dropped_when_a_word_that_it_knows_changes() {
        let asked = variants((0..100).map(|frame| [frame / 50, frame]));
        assert_eq!(asked, [[Some(0), None], [None, None]]);
    }
}
