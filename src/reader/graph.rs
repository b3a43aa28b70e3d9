//! The control-flow graph of a SPIR-V function, and the checks that keep it reducible.

use super::index::Index;
use super::words::{Id, Instruction};
use crate::error::{ensure, invalid};
use crate::{Result, limits};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::Op;
use std::ops::Range;

/// A basic block.
pub struct Node<'a> {
    pub label: Id,
    /// The words between the label and the terminator.
    pub body: Range<usize>,
    pub merge: Option<Instruction<'a>>,
    pub terminator: Instruction<'a>,
    /// Whether invocations reconverge here: it is a merge block or a continue target.
    pub is_join: bool,
}

impl Node<'_> {
    pub fn is_loop_header(&self) -> bool {
        self.merge.is_some_and(|merge| merge.op == Op::LoopMerge)
    }

    /// The merge block, and then a loop's continue target.
    fn joins(&self) -> impl Iterator<Item = Id> {
        let count = 1 + usize::from(self.is_loop_header());
        self.merge.iter().flat_map(|merge| merge.operands).take(count).copied()
    }
}

/// The blocks of a function. The first is the entry.
pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    by_label: FxHashMap<Id, usize>,
}

impl<'a> Graph<'a> {
    pub fn new(index: &Index<'a>, function: Id) -> Result<Self> {
        let (mut nodes, mut label, mut merge) = (Vec::new(), None, None);
        for inst in index.instructions(index.body(function)?) {
            let misplaced = |reason| index.locate(invalid!("{reason}"), inst);
            match inst.op {
                Op::Label if label.is_some() => return Err(misplaced("a block has no terminator")),
                Op::Label => label = Some(inst),
                Op::LoopMerge | Op::SelectionMerge => merge = Some(inst),
                op if rspirv::grammar::reflect::is_block_terminator(op) => {
                    let label = label.take().ok_or_else(|| misplaced("a block has no label"))?;
                    let (body, merge) = (label.end..inst.position, merge.take());
                    nodes.push(Node {
                        label: label.id,
                        body,
                        merge,
                        terminator: inst,
                        is_join: false,
                    });
                }
                _ => {}
            }
        }
        ensure!(label.is_none(), "the last block has no terminator");
        ensure!(!nodes.is_empty(), "{} has no body", index.describe(function));
        let by_label = nodes.iter().enumerate().map(|(at, node)| (node.label, at)).collect();
        let mut graph = Self { nodes, by_label };
        for join in graph.nodes.iter().flat_map(Node::joins).collect::<Vec<_>>() {
            let join = graph.find(join)?;
            graph.nodes[join].is_join = true;
        }
        Ok(graph)
    }

    pub fn position(&self, label: Id) -> Option<usize> {
        self.by_label.get(&label).copied()
    }

    pub fn find(&self, label: Id) -> Result<usize> {
        self.position(label).ok_or_else(|| invalid!("%{label} is not a block of this function"))
    }

    /// The blocks in an order where only back edges point backwards, and a construct ends before
    /// its merge block starts.
    pub fn structured_order(&self, index: &Index<'a>) -> Result<Vec<usize>> {
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut seen = vec![false; self.nodes.len()];
        seen[0] = true;
        let mut stack = vec![(0, self.successors(index, 0)?)];
        while let Some((node, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if std::mem::replace(&mut seen[next], true) => {}
                Some(next) => stack.push((next, self.successors(index, next)?)),
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    /// Branch targets, then the continue target, then the merge block.
    fn successors(&self, index: &Index<'a>, node: usize) -> Result<SmallVec<[usize; 4]>> {
        let node = &self.nodes[node];
        let inst = node.terminator;
        let find = || {
            let mut labels: SmallVec<[Id; 4]> = match inst.op {
                Op::Branch => smallvec![inst.word(0)?],
                Op::BranchConditional => smallvec![inst.word(1)?, inst.word(2)?],
                Op::Switch => {
                    let cases = switch_cases(index, inst)?.map(|(_, label)| label);
                    cases.chain([inst.word(1)?]).collect()
                }
                _ => smallvec![],
            };
            let targets = labels.len();
            labels.extend(node.joins());
            labels[targets..].reverse();
            labels.into_iter().map(|label| self.find(label)).collect::<Result<_>>()
        };
        find().map_err(|error| index.locate(error, inst))
    }
}

/// The literals and targets of an `OpSwitch`.
pub fn switch_cases<'a>(
    index: &Index<'a>,
    inst: Instruction<'a>,
) -> Result<impl Iterator<Item = (u64, Id)> + use<'a>> {
    let selector = index.definition(index.definition(inst.word(0)?)?.result_type)?;
    ensure!(selector.op == Op::TypeInt, "the selector is not an integer");
    let words = if selector.word(0)? > 32 { 2 } else { 1 };
    let cases = inst.rest(2).chunks_exact(words + 1);
    ensure!(cases.remainder().is_empty(), "a case has no target");
    Ok(cases.map(move |case| (super::words::literal(&case[..words]), case[words])))
}

/// Refuses constructs that nest too deeply, given the blocks in structured order.
pub fn check_nesting(graph: &Graph<'_>, order: &[usize]) -> Result<()> {
    let mut open_merges = Vec::new();
    for node in order.iter().map(|&node| &graph.nodes[node]) {
        open_merges.pop_if(|merge| *merge == node.label);
        open_merges.extend(node.joins().next());
        limits::CONTROL_DEPTH.check(open_merges.len())?;
    }
    Ok(())
}
