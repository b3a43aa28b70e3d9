//! Writes the coarse function.
//!
//! A block is copied once for all instances in step, and once for each instance of each fork that
//! holds it. Values pass between blocks through variables, one for each instance, so that copies
//! can be entered from anywhere. LLVM turns the variables back into values.

use super::Spread;
use super::plan::{Fork, Plan};
use crate::backend::common::built_ins::local_id;
use crate::backend::common::variables::{moved_to, variable_of};
use crate::ir::{Block, Builder, Cfg, Function, Opcode, Space, Value};
use crate::model::KernelShape;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Enough for any type.
const VARIABLE_ALIGNMENT: u32 = 32;

/// A value of the original function, as one instance has it.
type Instanced<'c> = (Value<'c>, u32);

/// What a variable carries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    /// The result of an instruction, to other blocks.
    Result,
    /// The operand of a phi, from the block before.
    Incoming,
}

struct Weaver<'a, 'c> {
    b: Builder<'c>,
    cfg: &'a Cfg<'c>,
    plan: &'a Plan<'c>,
    shape: KernelShape,
    instances: u32,
    function: Function<'c>,
    joint: FxHashMap<usize, Block<'c>>,
    variables: FxHashMap<(Instanced<'c>, Role), Value<'c>>,
    /// Where workgroups merge, the workgroup memory of each.
    memories: FxHashMap<Instanced<'c>, Value<'c>>,
    /// The values of the block that is being copied.
    local: FxHashMap<Instanced<'c>, Value<'c>>,
}

pub fn run<'c>(cfg: &Cfg<'c>, plan: &Plan<'c>, shape: KernelShape, instances: u32) -> Function<'c> {
    let original = cfg.blocks[0].function();
    let function = original.module().add_function(&super::body_name(shape), original.ty());
    function.add_attribute("convergent", 0);
    let mut weaver = Weaver {
        b: Builder::new(original.module()),
        cfg,
        plan,
        shape,
        instances,
        function,
        joint: plan.joint_blocks.iter().map(|&block| (block, function.append_block())).collect(),
        variables: FxHashMap::default(),
        memories: FxHashMap::default(),
        local: FxHashMap::default(),
    };
    plan.joint_blocks.iter().for_each(|&block| weaver.copy_jointly(block));
    function
}

impl<'c> Weaver<'_, 'c> {
    fn copy_jointly(&mut self, block: usize) {
        let instances = 0..self.instances;
        self.b.move_to_end(self.joint[&block]);
        let Some(branch) = self.copy_body(block, instances.clone()) else { return };
        let conditions: Vec<_> = (branch.condition().into_iter())
            .flat_map(|condition| instances.clone().map(move |instance| (condition, instance)))
            .map(|condition| self.read(condition))
            .collect();
        let Some(fork) = self.plan.forks.get(&block) else {
            let target = |to| self.joint.get(&to).copied();
            return self.copy_branch(branch, conditions.first().copied(), target, None);
        };
        if fork.expects_agreement {
            let (b, first) = (&self.b, conditions[0]);
            let agree =
                conditions.iter().fold(b.flag(true), |all, &c| b.and(all, b.equal(c, first)));
            let (together, apart) = (self.function.append_block(), self.function.append_block());
            b.branch(agree, together, apart);
            b.move_to_end(together);
            self.copy_branch(branch, Some(first), |to| self.joint.get(&to).copied(), None);
            b.move_to_end(apart);
        }
        for (instance, condition) in instances.zip(conditions) {
            self.copy_fork(fork, branch, condition, instance);
        }
        match fork.join {
            Some(join) => self.b.jump(self.joint[&join]),
            None => self.b.ret(None),
        };
    }

    /// Runs one instance from `branch` to the fork's join, and leaves the builder there.
    fn copy_fork(&mut self, fork: &Fork, branch: Value<'c>, condition: Value<'c>, instance: u32) {
        let copies: FxHashMap<_, _> =
            fork.blocks.iter().map(|&block| (block, self.function.append_block())).collect();
        let done = self.function.append_block();
        let target = |to| copies.get(&to).copied();
        self.copy_branch(branch, Some(condition), target, Some(done));
        for &block in &fork.blocks {
            self.b.move_to_end(copies[&block]);
            let Some(branch) = self.copy_body(block, instance..instance + 1) else { continue };
            let condition = branch.condition().map(|condition| self.read((condition, instance)));
            self.copy_branch(branch, condition, target, Some(done));
        }
        self.b.move_to_end(done);
    }

    /// A return, or a way to a block that has no `copy`, leads to `done` if there is one.
    fn copy_branch(
        &self,
        branch: Value<'c>,
        condition: Option<Value<'c>>,
        copy: impl Fn(usize) -> Option<Block<'c>>,
        done: Option<Block<'c>>,
    ) {
        let target = |to| self.cfg.index(to).and_then(&copy).or(done);
        let targets: Vec<_> = branch.successors().into_iter().filter_map(target).collect();
        match (condition, &targets[..], done) {
            (Some(condition), &[yes, no], _) => self.b.branch(condition, yes, no),
            (_, &[only], _) | (_, _, Some(only)) => self.b.jump(only),
            _ => self.b.ret(None),
        };
    }

    /// Copies all but the terminator, which it returns.
    fn copy_body(&mut self, block: usize, instances: Range<u32>) -> Option<Value<'c>> {
        let block = self.cfg.blocks[block];
        self.local.clear();
        for original in block.instructions().filter(|&i| Some(i) != block.terminator()) {
            let is_elsewhere =
                |user: Value<'c>| user.is(Opcode::Phi) || user.block() != Some(block);
            let is_used_elsewhere = original.users().into_iter().any(is_elsewhere);
            let mut shared = None;
            for instance in instances.clone() {
                let copy = shared.unwrap_or_else(|| self.copy((original, instance)));
                shared = self.plan.uniformity.is_uniform(original).then_some(copy);
                self.local.insert((original, instance), copy);
                if is_used_elsewhere {
                    self.write((original, instance), Role::Result, copy);
                }
            }
        }
        for phi in block.successors().into_iter().flat_map(Block::phis) {
            let value = phi.incoming_from(block)?;
            for instance in instances.clone() {
                let value = self.read((value, instance));
                self.write((phi, instance), Role::Incoming, value);
            }
        }
        block.terminator()
    }

    fn copy(&mut self, (original, instance): Instanced<'c>) -> Value<'c> {
        if original.is(Opcode::Phi) {
            return self.load((original, instance), Role::Incoming);
        }
        if self.plan.spread.is_read_by(original) {
            return self.spread_id(original, instance);
        }
        let copy = original.duplicate();
        for (index, operand) in (0..).zip(original.operands()) {
            copy.set_operand(index, self.read((operand, instance)));
        }
        self.b.insert(copy)
    }

    fn spread_id(&self, original: Value<'c>, instance: u32) -> Value<'c> {
        let (b, threads) = (&self.b, self.shape.threads);
        let adjacent = |first| b.add(b.mul(first, b.u32(self.instances)), b.u32(instance));
        match self.plan.spread {
            Spread::Adjacent(axis) => adjacent(local_id(b, axis, threads[axis])),
            Spread::Spaced(axis) => {
                b.add(local_id(b, axis, threads[axis]), b.u32(instance * threads[axis]))
            }
            Spread::Workgroups => adjacent(b.insert(original.duplicate())),
        }
    }

    /// A constant pointer into workgroup memory, moved to the instance's own.
    fn relocate(&mut self, (pointer, instance): Instanced<'c>) -> Value<'c> {
        let b = &self.b;
        let Some((variable, contents)) =
            variable_of(pointer).and_then(|it| Some((it, it.initializer()?)))
        else {
            return pointer;
        };
        let create = || b.add_global("data", contents, Space::WORKGROUP, variable.alignment());
        let own = *self.memories.entry((variable, instance)).or_insert_with(create);
        moved_to(b, pointer, variable, own)
    }

    fn read(&mut self, key: Instanced<'c>) -> Value<'c> {
        match self.local.get(&key) {
            Some(&value) => value,
            None if key.0.is_instruction() => self.load(key, Role::Result),
            None if self.shape.workgroups > 1 && key.0.ty().space() == Some(Space::WORKGROUP) => {
                self.relocate(key)
            }
            None => key.0,
        }
    }

    fn load(&mut self, key: Instanced<'c>, role: Role) -> Value<'c> {
        let variable = self.variable(key, role);
        self.b.load(key.0.ty(), variable, VARIABLE_ALIGNMENT)
    }

    fn write(&mut self, key: Instanced<'c>, role: Role, value: Value<'c>) {
        let variable = self.variable(key, role);
        self.b.store(value, variable, VARIABLE_ALIGNMENT);
    }

    fn variable(&mut self, key: Instanced<'c>, role: Role) -> Value<'c> {
        let create = || self.b.alloca(key.0.ty(), VARIABLE_ALIGNMENT);
        *self.variables.entry((key, role)).or_insert_with(create)
    }
}
