//! Blocks, branches and phis.
//!
//! A phi becomes a variable that its predecessors store to, so that phis of aggregates and pointers
//! need no code of their own, and `keep-reconvergence` can add edges freely.

use super::graph::{self, Graph, Node};
use super::pointer::Pointer;
use super::{Id, Instruction, Operand, Translator, Ty, marks};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::ir::{Block, Effects, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LoopControl, Op};

/// The variable behind a phi.
#[derive(Clone, Copy)]
pub enum PhiVariable<'a> {
    /// A scalar or vector as it is, so that a boolean is promoted as `i1`.
    Plain(Value<'a>, Type<'a>),
    /// Anything else, in the natural layout.
    InLayout(Pointer<'a>),
}

/// How far the translation of one block has come.
#[derive(Clone, Copy)]
enum Progress<'a> {
    /// No branch leads to it so far.
    Unreached,
    /// Branches lead to it, and this place dominates them all.
    Reached(Block<'a>, usize),
    /// It has been started, as this place.
    Started(Block<'a>, usize),
    /// It is a loop header whose back edge has been built, from this node.
    Closed(Block<'a>, usize),
    /// Its turn came, and no branch led to it.
    Skipped,
}

/// The blocks of the function that is being translated.
struct Flow<'a> {
    graph: Graph<'a>,
    progress: Vec<Progress<'a>>,
    /// By the label of a predecessor: the phis that it feeds, each with its value.
    phi_inputs: FxHashMap<Id, Vec<(Instruction<'a>, Id)>>,
    current: usize,
}

impl<'a> Translator<'a> {
    /// Translates the body of `function`, going on in the builder's block.
    pub(super) fn blocks(&mut self, function: Id) -> Result<()> {
        let graph = Graph::new(self.index, function)?;
        let order = graph.structured_order(self.index)?;
        graph::check_nesting(&graph, &order)?;
        let mut progress = vec![Progress::Unreached; graph.nodes.len()];
        progress[0] = Progress::Reached(self.b.block(), self.place);
        let mut flow = Flow { graph, progress, phi_inputs: self.phi_inputs(function)?, current: 0 };
        for node in order {
            let Progress::Reached(block, dominator) = flow.progress[node] else {
                flow.progress[node] = Progress::Skipped;
                continue;
            };
            if node != 0 {
                block.move_after(self.b.block());
            }
            self.b.move_to_end(block);
            self.place = self.dominance.add(dominator);
            flow.progress[node] = Progress::Started(block, self.place);
            flow.current = node;
            self.block(&mut flow)?;
        }
        Ok(())
    }

    fn phi_inputs(&mut self, function: Id) -> Result<FxHashMap<Id, Vec<(Instruction<'a>, Id)>>> {
        let mut inputs = FxHashMap::<_, Vec<_>>::default();
        for phi in
            self.index.instructions(self.index.body(function)?).filter(|inst| inst.op == Op::Phi)
        {
            self.charge(phi.operands.len() as u64 / 2)?;
            for pair in phi.operands.chunks_exact(2) {
                inputs.entry(pair[1]).or_default().push((phi, pair[0]));
            }
        }
        Ok(inputs)
    }

    fn block(&mut self, flow: &mut Flow<'a>) -> Result<()> {
        let node = &flow.graph.nodes[flow.current];
        if node.is_join {
            self.mark(marks::JOIN, node.label);
        }
        if let Some(merge) = node.merge.filter(|_| node.is_loop_header()) {
            self.mark(marks::LOOP, merge.word(0)?);
        }
        for inst in self.index.instructions(node.body.clone()) {
            self.follow_line(inst);
            self.instruction(inst).map_err(|error| self.index.locate(error, inst))?;
        }
        for (phi, value) in flow.phi_inputs.remove(&node.label).unwrap_or_default() {
            self.feed_phi(phi, value).map_err(|error| self.index.locate(error, phi))?;
        }
        let terminator = node.terminator;
        self.terminator(flow, terminator).map_err(|error| self.index.locate(error, terminator))
    }

    /// Leaves one of the [`marks`] that `keep-reconvergence` reads.
    pub(super) fn mark(&self, name: &str, label: Id) {
        let b = self.b;
        if self.usage.has_subgroup_operations {
            let ty = || b.void().function(&[b.i32()], false);
            b.call(b.declare(name, Effects::Convergent, ty), &[b.u32(label)]);
        }
    }

    fn feed_phi(&mut self, phi: Instruction<'a>, value: Id) -> Result<()> {
        let ty = self.ty(phi.result_type)?;
        let variable = match (self.functions.phis.get(&phi.id), ty.llvm) {
            (Some(&variable), _) => variable,
            (None, Some(llvm)) => PhiVariable::Plain(self.b.alloca(llvm, ty.alignment), llvm),
            (None, None) => PhiVariable::InLayout(self.temporary(ty)?),
        };
        self.functions.phis.insert(phi.id, variable);
        match variable {
            PhiVariable::Plain(memory, llvm) => {
                _ = self.b.store(self.typed(value, llvm)?, memory, ty.alignment)
            }
            PhiVariable::InLayout(pointer) => self.store(&pointer, self.operand(value)?)?,
        }
        Ok(())
    }

    pub(super) fn phi(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Operand<'a>> {
        self.check_variable_pointer(ty, "OpPhi")?;
        match self.functions.phis.get(&inst.id).copied() {
            Some(PhiVariable::Plain(memory, llvm)) => {
                Operand::new(ty, self.b.load(llvm, memory, ty.alignment).into())
            }
            Some(PhiVariable::InLayout(pointer)) => self.load(&pointer),
            None => Err(invalid!("the phi has no value for a predecessor")),
        }
    }

    fn terminator(&mut self, flow: &mut Flow<'a>, inst: Instruction<'a>) -> Result<()> {
        let b = self.b;
        let branch = match inst.op {
            Op::Branch => b.jump(self.edge(flow, inst.word(0)?)?),
            Op::BranchConditional => {
                let (condition, yes, no) =
                    (self.typed(inst.word(0)?, b.bool())?, inst.word(1)?, inst.word(2)?);
                match condition.as_u64() {
                    Some(0) => b.jump(self.edge(flow, no)?),
                    None if yes != no => {
                        b.branch(condition, self.edge(flow, yes)?, self.edge(flow, no)?)
                    }
                    _ => b.jump(self.edge(flow, yes)?),
                }
            }
            Op::Switch => self.switch(flow, inst)?,
            _ => return self.leave_function(inst),
        };
        self.hint_loop(flow, branch);
        Ok(())
    }

    fn switch(&mut self, flow: &mut Flow<'a>, inst: Instruction<'a>) -> Result<Value<'a>> {
        let (selector, default) = (self.scalar_int(inst.word(0)?)?, inst.word(1)?);
        self.charge(inst.operands.len() as u64 / 2)?;
        let cases = graph::switch_cases(self.index, inst)?;
        let mut cases = cases.map(|(literal, label)| (selector.ty().int(literal), label));
        if selector.is_constant() {
            let taken =
                cases.find(|&(value, _)| value == selector).map_or(default, |(_, label)| label);
            return Ok(self.b.jump(self.edge(flow, taken)?));
        }
        let mut seen = FxHashSet::default();
        let cases = cases.map(|(value, label)| {
            ensure!(seen.insert(value), "two cases have the same value");
            Ok((value, self.edge(flow, label)?))
        });
        let cases = cases.collect::<Result<Vec<_>>>()?;
        Ok(self.b.switch(selector, self.edge(flow, default)?, &cases))
    }

    /// Records an edge from the current block to `label`, and gives the block to branch to.
    fn edge(&self, flow: &mut Flow<'a>, label: Id) -> Result<Block<'a>> {
        let target = flow.graph.find(label)?;
        let is_header = target != 0 && flow.graph.nodes[target].is_loop_header();
        let (block, progress) = match flow.progress[target] {
            Progress::Unreached => {
                let block = self.b.block().function().append_block();
                (block, Progress::Reached(block, self.place))
            }
            Progress::Reached(block, others) => {
                (block, Progress::Reached(block, self.dominance.common(others, self.place)))
            }
            Progress::Started(block, header)
                if is_header && self.dominance.dominates(header, self.place) =>
            {
                (block, Progress::Closed(block, flow.current))
            }
            Progress::Closed(block, latch) if latch == flow.current => return Ok(block),
            _ => {
                return Err(invalid!(
                    "the branch back to %{label} is not the back edge of a structured loop"
                ));
            }
        };
        flow.progress[target] = progress;
        Ok(block)
    }

    /// Puts a loop's unrolling hint on its back edge.
    fn hint_loop(&self, flow: &Flow<'a>, branch: Value<'a>) {
        let terminator = flow.graph.nodes[flow.current].terminator;
        let closes = |&node: &usize| matches!(flow.progress[node], Progress::Closed(_, latch) if latch == flow.current);
        let header = terminator
            .operands
            .iter()
            .take(3)
            .filter_map(|&label| flow.graph.position(label))
            .find(closes);
        if let Some(hint) = header.and_then(|header| unroll_hint(&flow.graph.nodes[header])) {
            branch.set_metadata("llvm.loop", self.b.loop_metadata(&[hint]));
        }
    }
}

fn unroll_hint(header: &Node<'_>) -> Option<&'static str> {
    let control = LoopControl::from_bits_truncate(*header.merge?.operands.get(2)?);
    match control.contains(LoopControl::DONT_UNROLL) {
        true => Some(crate::ir::KEEP_ROLLED),
        false => control.contains(LoopControl::UNROLL).then_some(crate::ir::UNROLL),
    }
}
