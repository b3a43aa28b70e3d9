//! What the entry point reaches: functions, variables, and arrays that are really constants.
//!
//! Nothing else is translated, so a dead function or another stage's variable costs nothing.

use super::index::{ExtendedSet, Index};
use super::words::{Id, Instruction};
use crate::error::invalid;
use crate::model::Stage;
use crate::{Result, limits};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{MemorySemantics, Op, Scope, StorageClass};
use std::collections::BTreeSet;

/// What one function does.
#[derive(Default)]
pub struct FunctionUsage {
    /// The module-level variables that it names.
    pub variables: BTreeSet<Id>,
    /// How many times inlining copies it.
    pub copies: u64,
    callees: Vec<Id>,
    instructions: u64,
    /// The instructions with those of all that it calls.
    pub inlined_size: u64,
    /// Whether it, or any that it calls, has a matrix instruction call a function.
    pub calls_back: bool,
}

/// The values that a variable is given.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writes {
    /// Always this constant, and always whole.
    Constant(Id),
    Other,
}

/// What an entry point uses statically.
#[derive(Default)]
pub struct Usage {
    /// Each function before all that it calls. The entry point is first.
    pub order: Vec<Id>,
    pub functions: FxHashMap<Id, FunctionUsage>,
    pub variables: FxHashSet<Id>,
    pub has_subgroup_operations: bool,
    /// Whether a barrier or an atomic orders other accesses to buffers.
    pub orders_buffers: bool,
    /// Whether a tensor view may leave out a part of a matrix.
    pub clips_tensors: bool,
    /// Whether it demotes fragments to helpers.
    pub demotes: bool,
    /// Whether derivatives are subgroup operations, as they are outside of fragment shaders.
    shuffles_for_derivatives: bool,
    /// For each module-level variable, a bit for each direct part that is named.
    named_parts: FxHashMap<Id, u64>,
    /// The variable that each access chain starts from.
    roots: FxHashMap<Id, Id>,
    writes: FxHashMap<Id, Writes>,
}

impl Usage {
    pub fn of(index: &Index<'_>, entry: Id, stage: Stage) -> Result<Self> {
        let mut usage =
            Self { shuffles_for_derivatives: stage != Stage::Fragment, ..Self::default() };
        usage.visit(index, entry, &mut Vec::new())?;
        usage.order.reverse();
        usage.count_copies()?;
        // Workgroup blocks overlap, so one that nothing names still clears the others.
        let clears = |id: &Id| {
            index.definition(*id).is_ok_and(|inst| {
                inst.operands.first() == Some(&(StorageClass::Workgroup as u32))
                    && super::variable::initializer(inst).is_some()
            })
        };
        usage.variables.extend(index.interface(entry).filter(clears));
        if stage != Stage::Compute {
            usage.add_outputs(index, entry);
        }
        for variable in index.declarations().filter(|inst| inst.op == Op::Variable) {
            if usage.variables.contains(&variable.id) {
                usage.scan(index, variable, &mut FunctionUsage::default());
                usage.variables.extend(variable.rest(1));
            }
        }
        Ok(usage)
    }

    /// The next stage may read an output that nothing names, and an initializer writes all of one.
    fn add_outputs(&mut self, index: &Index<'_>, entry: Id) {
        for inst in index.interface(entry).filter_map(|id| index.definition(id).ok()) {
            if inst.op == Op::Variable && inst.word(0) == Ok(StorageClass::Output as u32) {
                self.variables.insert(inst.id);
                if super::variable::initializer(inst).is_some() {
                    self.named_parts.insert(inst.id, u64::MAX);
                }
            }
        }
    }

    /// Whether an instruction may reach this direct part of a variable, or any part.
    pub fn names_part(&self, variable: Id, part: Option<u32>) -> bool {
        self.named_parts.get(&variable).is_some_and(|named| named & part_bits(part) != 0)
    }

    /// The constant that is the only value `variable` ever holds.
    pub fn constant_value(&self, variable: Id) -> Option<Id> {
        match self.writes.get(&variable)? {
            Writes::Constant(value) => Some(*value),
            Writes::Other => None,
        }
    }

    fn visit(&mut self, index: &Index<'_>, id: Id, callers: &mut Vec<Id>) -> Result<()> {
        callers.push(id);
        limits::CALL_DEPTH.check(callers.len())?;
        let mut function = FunctionUsage::default();
        for inst in index.instructions(index.body(id)?) {
            self.scan(index, inst, &mut function);
            if let Some(callee) = callee(index, inst) {
                function.calls_back |= inst.op != Op::FunctionCall;
                function.callees.push(callee);
                if self.functions.contains_key(&callee) {
                    continue;
                }
                let outcome = match callers.contains(&callee) {
                    true => Err(invalid!("{} is recursive", index.describe(callee))),
                    false => self.visit(index, callee, callers),
                };
                outcome.map_err(|error| index.locate(error, inst))?;
            }
        }
        callers.pop();
        function.inlined_size = function.instructions;
        for callee in function.callees.iter().map(|id| &self.functions[id]) {
            function.inlined_size = function.inlined_size.saturating_add(callee.inlined_size);
            function.calls_back |= callee.calls_back;
        }
        self.variables.extend(&function.variables);
        self.functions.insert(id, function);
        self.order.push(id);
        Ok(())
    }

    fn scan(&mut self, index: &Index<'_>, inst: Instruction<'_>, function: &mut FunctionUsage) {
        let pointers = pointer_operands(index, inst);
        let is_variable = |id| {
            index
                .definition(id)
                .is_ok_and(|inst| matches!(inst.op, Op::Variable | Op::UntypedVariableKHR))
        };
        for &id in pointers.iter().filter(|&&id| index.is_global(id) && is_variable(id)) {
            let part = match (inst.op, inst.operands) {
                (Op::AccessChain | Op::InBoundsAccessChain, &[_, first, ..]) => {
                    literal(index, first)
                }
                _ => None,
            };
            *self.named_parts.entry(id).or_default() |= part_bits(part);
            function.variables.insert(id);
        }
        self.demotes |= inst.op == Op::DemoteToHelperInvocation;
        function.instructions += u64::from(!matches!(inst.op, Op::Line | Op::NoLine | Op::Nop));
        self.has_subgroup_operations |= super::subgroup::is_subgroup_operation(inst.op)
            || (inst.op == Op::ExtInst
                && inst.word(0).and_then(|set| index.extended_set(set))
                    == Ok(ExtendedSet::AmdBallot))
            || (self.shuffles_for_derivatives && super::derivative::takes_derivatives(inst.op));
        self.clips_tensors |= inst.op == Op::TensorViewSetClipNV;
        self.scan_ordering(index, inst);
        match (inst.op, inst.operands) {
            (Op::Load, _) => {}
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ..]) => {
                self.roots.insert(inst.id, self.root(base));
            }
            (Op::Variable, &[_, value]) => self.store(index, inst.id, value),
            (Op::Store, &[pointer, value, ..]) => self.store(index, pointer, value),
            _ => pointers.iter().for_each(|&pointer| self.write(pointer, Writes::Other)),
        }
    }

    /// Scopes and semantics that wait for specialization count as the strongest.
    fn scan_ordering(&mut self, index: &Index<'_>, inst: Instruction<'_>) {
        let literal = |id| literal(index, id);
        let semantics = match (inst.op, inst.operands) {
            (Op::ControlBarrier, &[scope, _, semantics]) => {
                self.has_subgroup_operations |= literal(scope) != Some(Scope::Workgroup as u32);
                semantics
            }
            (Op::MemoryBarrier, &[_, semantics]) => semantics,
            (op, &[_, _, semantics, ..]) if super::atomic::is_atomic(op) => semantics,
            _ => return,
        };
        let buffers = MemorySemantics::UNIFORM_MEMORY.bits();
        self.orders_buffers |= literal(semantics).is_none_or(|bits| bits & buffers != 0);
    }

    /// The variable or other pointer that an access chain starts from.
    pub fn root(&self, pointer: Id) -> Id {
        self.roots.get(&pointer).copied().unwrap_or(pointer)
    }

    fn store(&mut self, index: &Index<'_>, pointer: Id, value: Id) {
        let whole = self.root(pointer) == pointer && index.is_global(value);
        self.write(pointer, if whole { Writes::Constant(value) } else { Writes::Other });
    }

    fn write(&mut self, pointer: Id, write: Writes) {
        let known = self.writes.entry(self.root(pointer)).or_insert(write);
        if *known != write {
            *known = Writes::Other;
        }
    }

    /// Refuses a call tree that inlining would blow up, before any of it is built.
    fn count_copies(&mut self) -> Result<()> {
        let mut copies = FxHashMap::from_iter([(self.order[0], 1)]);
        let mut total = 0;
        for id in &self.order {
            let Some(function) = self.functions.get_mut(id) else { continue };
            function.copies = copies[id];
            total += function.copies * function.instructions.max(1);
            limits::INLINED_SIZE.check(total)?;
            for &callee in &function.callees {
                *copies.entry(callee).or_default() += function.copies;
            }
        }
        Ok(())
    }
}

/// The low word of a constant that needs no specialization.
fn literal(index: &Index<'_>, id: Id) -> Option<u32> {
    index.definition(id).ok().filter(|inst| inst.op == Op::Constant)?.word(0).ok()
}

/// The bit of one part, which the late ones share, or the bits of all.
fn part_bits(part: Option<u32>) -> u64 {
    part.map_or(u64::MAX, |part| 1 << part.min(u64::BITS - 1))
}

/// The function that `inst` calls, once or for each component of a matrix.
fn callee(index: &Index<'_>, inst: Instruction<'_>) -> Option<Id> {
    match (inst.op, inst.operands) {
        (Op::FunctionCall, &[callee, ..])
        | (Op::CooperativeMatrixPerElementOpNV, &[_, callee, ..])
        | (Op::CooperativeMatrixReduceNV, &[_, _, callee]) => Some(callee),
        (Op::CooperativeMatrixLoadTensorNV, &[.., last]) => {
            index.definition(last).is_ok_and(|it| it.op == Op::Function).then_some(last)
        }
        _ => None,
    }
}

/// The operands of `inst` that may be pointers. All of them are ids.
fn pointer_operands<'a>(index: &Index<'_>, inst: Instruction<'a>) -> &'a [Id] {
    let first = |count: usize| &inst.operands[..count.min(inst.operands.len())];
    match inst.op {
        Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain => first(1),
        Op::InBoundsPtrAccessChain | Op::ArrayLength | Op::ImageTexelPointer => first(1),
        Op::CopyObject | Op::ReturnValue | Op::CompositeInsert => first(1),
        Op::Store | Op::CopyMemory | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => first(2),
        Op::Bitcast | Op::RawAccessChainNV => first(1),
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => first(1),
        Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV => first(1),
        Op::CooperativeMatrixPerElementOpNV => inst.rest(2),
        Op::CopyMemorySized => first(2),
        Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR
        | Op::UntypedArrayLengthKHR => first(2),
        Op::Phi | Op::Select | Op::CompositeConstruct => inst.operands,
        Op::FunctionCall | Op::Variable => inst.rest(1),
        Op::ExtInst => match first(1).first().map(|&set| index.extended_set(set)) {
            Some(Ok(ExtendedSet::Glsl | ExtendedSet::AmdExplicitVertex)) => inst.rest(2),
            _ => &[],
        },
        op if super::atomic::is_atomic(op) => first(1),
        _ => &[],
    }
}
