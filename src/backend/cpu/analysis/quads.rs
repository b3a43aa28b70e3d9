//! Finds the `vec4` values that are better left in the order that they have in memory.
//!
//! A row of four words is transposed into columns when it is loaded, and back when it is stored.
//! That is wasted if all four components go the same way in between. Such a *quad* keeps the words
//! of all lanes one after another, and each of its four values holds a quarter of them, a *part*.
//! Arithmetic cannot tell. Only an operand that is no quad has to be rearranged.

use super::access::{Access, Memory};
use super::groups::{Groups, Row};
use super::shapes::Shapes;
use crate::backend::cpu::costs;
use crate::ir::{Cfg, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The four components, or the four stores of them.
pub type Quad<'c> = [Value<'c>; 4];

#[derive(Default)]
pub struct Quads<'c> {
    members: FxHashMap<Value<'c>, (u32, Quad<'c>)>,
    /// The loads that are the same operand of all four components, and are broadcast for that.
    broadcasts: FxHashSet<Value<'c>>,
}

impl<'c> Quads<'c> {
    /// `groups` are those of each block.
    pub fn find(cfg: &Cfg<'c>, shapes: &Shapes<'c>, groups: &[Groups<'c>], register: u32) -> Self {
        let leads = |(instruction, row): (&Value<'c>, &std::rc::Rc<Row<'c>>)| {
            quad_of(row).filter(|_| row.leader == *instruction && !row.members[0].1.is_load())
        };
        let mut stores: Vec<_> = groups.iter().flat_map(|it| &it.rows).filter_map(leads).collect();
        if stores.is_empty() || shapes.width < 4 {
            return Self::default();
        }
        let order: FxHashMap<_, _> = cfg.instructions().zip(0..).collect();
        stores.sort_by_key(|quad| order[&quad[0]]);
        let mut search =
            Search { cfg, shapes, groups, register, order, found: Vec::new(), ids: <_>::default() };
        stores.into_iter().for_each(|quad| _ = search.add(quad));
        let mut next = 0;
        while next < search.found.len() {
            search.follow_operands(next);
            next += 1;
        }
        search.keep_worthwhile()
    }

    /// Which part a value holds or a store writes, and of which quad.
    pub fn part(&self, value: Value<'c>) -> Option<(u32, Quad<'c>)> {
        self.members.get(&value).copied()
    }

    pub fn is_broadcast(&self, load: Value<'c>) -> bool {
        self.broadcasts.contains(&load)
    }
}

fn quad_of<'c>(row: &Row<'c>) -> Option<Quad<'c>> {
    let words = row.members.iter().map(|(it, access)| (access.ty.bytes() == 4).then_some(*it));
    words.collect::<Option<Vec<_>>>()?.try_into().ok()
}

struct Found<'c> {
    quad: Quad<'c>,
    /// An earlier quad of the same web, or this one. A web is kept or dropped as a whole.
    link: usize,
    /// The operands that are no quads.
    foreign: Vec<Quad<'c>>,
}

struct Search<'a, 'c> {
    cfg: &'a Cfg<'c>,
    shapes: &'a Shapes<'c>,
    groups: &'a [Groups<'c>],
    /// The words in a register.
    register: u32,
    order: FxHashMap<Value<'c>, u32>,
    found: Vec<Found<'c>>,
    ids: FxHashMap<Value<'c>, usize>,
}

impl<'c> Search<'_, 'c> {
    fn add(&mut self, quad: Quad<'c>) -> usize {
        let id = self.found.len();
        self.found.push(Found { quad, link: id, foreign: Vec::new() });
        self.ids.extend(quad.map(|member| (member, id)));
        id
    }

    fn web(&mut self, mut id: usize) -> usize {
        while self.found[id].link != id {
            self.found[id].link = self.found[self.found[id].link].link;
            id = self.found[id].link;
        }
        id
    }

    fn follow_operands(&mut self, id: usize) {
        for operands in operands_of(self.found[id].quad) {
            let known = self.ids.get(&operands[0]).copied();
            let known = known.filter(|&other| self.found[other].quad == operands);
            match known.or_else(|| self.are_alike(operands).then(|| self.add(operands))) {
                Some(other) => {
                    let (one, other) = (self.web(id), self.web(other));
                    self.found[one.max(other)].link = one.min(other);
                }
                None => self.found[id].foreign.push(operands),
            }
        }
    }

    /// Whether four values can be a new quad.
    fn are_alike(&self, quad: Quad<'c>) -> bool {
        let (first, Some(block)) = (quad[0], self.cfg.block_of(quad[0])) else { return false };
        let is_new = |(index, &member): (usize, &Value<'c>)| {
            !quad[..index].contains(&member)
                && !self.ids.contains_key(&member)
                && !self.shapes.of(member).is_exact()
                && member.block() == first.block()
                && kind(member) == kind(first)
        };
        quad.iter().enumerate().all(is_new)
            && match self.groups[block].rows.get(&first) {
                Some(row) => quad_of(row) == Some(quad),
                None => is_plain_arithmetic(first),
            }
    }

    fn keep_worthwhile(mut self) -> Quads<'c> {
        let webs: Vec<_> = (0..self.found.len()).map(|id| self.web(id)).collect();
        let (mut gains, mut paid) = (vec![0.0; webs.len()], FxHashSet::default());
        for (found, &web) in self.found.iter().zip(&webs) {
            let is_inside =
                |value: &Value<'c>| self.ids.get(value).is_some_and(|&id| webs[id] == web);
            let is_closed = found.quad.iter().all(|member| member.users().iter().all(is_inside))
                && !found.foreign.as_flattened().iter().any(is_inside);
            let unpaid =
                found.foreign.iter().filter(|&&it| paid.insert((it, found.quad[0].block())));
            let gain = self.gain(found, unpaid).filter(|_| is_closed);
            gains[web] += gain.unwrap_or(f32::NEG_INFINITY);
        }
        let mut quads = Quads::default();
        for (found, _) in self.found.iter().zip(webs).filter(|&(_, web)| gains[web] > 0.0) {
            quads.members.extend((0..).zip(found.quad).map(|(part, it)| (it, (part, found.quad))));
            let broadcast = found.foreign.iter().filter(|&&it| self.is_broadcast(it, found.quad));
            quads.broadcasts.extend(broadcast.map(|operands| operands[0]));
        }
        quads
    }

    /// The shuffles that a quad saves, less those for its `unpaid` operands. `None` if it cannot be.
    fn gain<'a>(&self, found: &Found<'c>, unpaid: impl Iterator<Item = &'a Quad<'c>>) -> Option<f32>
    where
        'c: 'a,
    {
        let (quad, block) = (found.quad, self.cfg.block_of(found.quad[0])?);
        let is_phi = quad[0].is(Opcode::Phi);
        // Each part needs all four of an operand.
        let start = quad.iter().map(|member| self.order[member]).min()?;
        let is_ready = |operands: &Quad<'c>| {
            let is_earlier = |it: &Value<'c>| self.order.get(it).is_none_or(|&at| at < start);
            is_one(*operands)
                || (!operands[0].ty().is_bool() && (is_phi || operands.iter().all(is_earlier)))
        };
        found.foreign.iter().all(is_ready).then_some(())?;
        let cost = |&operands: &Quad<'c>| match is_one(operands) {
            _ if operands.iter().all(|&it| self.shapes.of(it).is_uniform()) => 0.0,
            true if self.is_broadcast(operands, quad) => 0.0,
            true => costs::STRETCHING,
            false => costs::TRANSPOSING,
        };
        let own = match Access::of(quad[0]) {
            Some(_) => costs::TRANSPOSING,
            None if is_phi && self.shapes.divergence.joins[block] => -costs::STRETCHING,
            None => 0.0,
        };

        Some((own - unpaid.map(cost).sum::<f32>()) * costs::repeats(self.cfg, block))
    }

    /// Whether the operands are one word of workgroup memory for each register of `user`.
    fn is_broadcast(&self, operands: Quad<'c>, user: Quad<'c>) -> bool {
        let (load, lanes) = (operands[0], self.register.min(self.shapes.width) / 4);
        let is_near =
            is_one(operands) && load.block() == user[0].block() && !user[0].is(Opcode::Phi);
        Access::of(load).is_some_and(|access| {
            let shape = self.shapes.of_address(&access);
            let repeats =
                |lane| shape.pattern().is_some_and(|it| it.at(lane) == it.at(lane / lanes * lanes));
            is_near
                && (access.memory, access.is_plain()) == (Memory::Workgroup, true)
                && shape.is_exact()
                && !shape.is_uniform()
                && (0..self.shapes.width).all(repeats)
        })
    }
}

pub fn is_one(operands: Quad<'_>) -> bool {
    operands == [operands[0]; 4]
}

/// For each operand of the components, what it is in all four.
fn operands_of(quad: Quad<'_>) -> Vec<Quad<'_>> {
    let stored = Access::stored_by;
    if Access::of(quad[0]).is_some() {
        Vec::from_iter(stored(quad[0]).map(|_| quad.map(|store| stored(store).unwrap_or(store))))
    } else if quad[0].is(Opcode::Phi) {
        let from = |(_, block)| quad.map(|phi| phi.incoming_from(block).unwrap_or(phi));
        quad[0].incoming().into_iter().map(from).collect()
    } else {
        (0..quad[0].operands().len() as u32).map(|at| quad.map(|it| it.operand(at))).collect()
    }
}

/// All that an instruction is, but for its operands.
fn kind(value: Value<'_>) -> impl PartialEq {
    let predicates = (
        value.is(Opcode::ICmp).then(|| value.int_predicate()),
        value.is(Opcode::FCmp).then(|| value.float_predicate()),
    );
    let input = value.is_instruction().then(|| value.operands().last().map(|it| it.ty()));
    (value.opcode(), value.ty(), input, value.intrinsic(), predicates)
}

/// Whether it works on each lane alone, in words, and needs no mask.
fn is_plain_arithmetic(value: Value<'_>) -> bool {
    use Opcode::*;
    let is_word = |value: Value<'_>| value.ty().bits() == 32;
    match value.opcode() {
        Some(ICmp | FCmp) => is_word(value.operand(0)),
        Some(UDiv | SDiv | URem | SRem) | None => false,
        Some(opcode) if opcode.is_cast() => is_word(value) && is_word(value.operand(0)),
        Some(opcode) => {
            let is_known = opcode.is_binary() || matches!(opcode, Phi | Select | FNeg | Freeze);
            let is_fixed = || value.operands().into_iter().all(is_word);
            is_word(value) && (is_known || (value.intrinsic().is_some() && is_fixed()))
        }
    }
}
