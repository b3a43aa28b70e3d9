//! Writes a program as SPIR-V. Going through GLSL would cost more than the test itself, and GLSL
//! has no empty structs.

mod access;
mod copy;
mod expression;
mod fragment;
mod lock;
mod module;
mod resources;
mod texel;

use super::program::{Access, Action, Block, Case, Path, Program, RESULT, Statement, Type, WORD};
use module::{Code, Module};
use spirv::{ExecutionMode, ExecutionModel, MemorySemantics, Op, Scope, StorageClass, Word};
use std::collections::{BTreeMap, BTreeSet};

/// The control mask of a function, selection or loop that asks for nothing.
const NO_CONTROL: Word = 0;

/// A program's module.
pub struct Shader {
    pub spirv: Vec<u8>,
    /// The vertex shader that goes with a fragment shader.
    pub vertex_spirv: Option<Vec<u8>>,
    /// The views whose variables it uses.
    pub resources: Vec<Path>,
    pub float_widths: BTreeSet<u32>,
}

pub fn shader(program: &Program) -> Shader {
    let mut module = Module::default();
    let mut functions = BTreeMap::new();
    let entry = Writer::function(program, program.functions.len() - 1, &mut module, &mut functions);
    let (model, first) = match &program.fragment {
        Some(fragment) => {
            module.colours(fragment);
            (ExecutionModel::Fragment, vec![ExecutionMode::OriginUpperLeft as Word])
        }
        None => {
            let size = [&[ExecutionMode::LocalSize as Word], &program.workgroup[..]].concat();
            (ExecutionModel::GLCompute, size)
        }
    };
    let mut modes = vec![first];
    if program.uses_subgroups {
        module.allow_subgroups();
        modes.push(vec![ExecutionMode::MaximallyReconvergesKHR as Word]);
    }
    Shader {
        spirv: module.assemble(model, entry, &modes),
        vertex_spirv: program.fragment.as_ref().map(fragment::vertex_shader),
        resources: module.resources.into_keys().collect(),
        float_widths: module.float_widths,
    }
}

/// The labels that `Break` and `Continue` go to.
#[derive(Clone, Copy, Default)]
struct Targets {
    merge: Word,
    next_round: Word,
}

/// Writes one function.
struct Writer<'a> {
    program: &'a Program,
    module: &'a mut Module,
    /// The ids of the functions written so far.
    functions: &'a mut BTreeMap<usize, Word>,
    is_entry_point: bool,
    variables: BTreeMap<usize, Word>,
    local_arrays: BTreeMap<Path, Word>,
    declarations: Code,
    body: Code,
}

impl<'a> Writer<'a> {
    /// The id of a function, which is written if this is its first use.
    fn function(
        program: &'a Program,
        index: usize,
        module: &'a mut Module,
        functions: &'a mut BTreeMap<usize, Word>,
    ) -> Word {
        if let Some(&id) = functions.get(&index) {
            return id;
        }
        let id = module.id();
        functions.insert(index, id);
        let is_entry_point = index + 1 == program.functions.len();
        let (variables, local_arrays, declarations, body) = Default::default();
        Self {
            program,
            module,
            functions,
            is_entry_point,
            variables,
            local_arrays,
            declarations,
            body,
        }
        .define(index, id);
        id
    }

    fn define(mut self, index: usize, id: Word) {
        let function = &self.program.functions[index];
        let mut parameters = Vec::new();
        for &variable in &function.by_value {
            let (ty, id) =
                (self.module.type_of(self.program.variables[variable]), self.module.id());
            self.assign(variable, id);
            parameters.push([ty, id]);
        }
        for &variable in &function.by_reference {
            let (ty, id) = (self.pointer_type(variable), self.module.id());
            self.variables.insert(variable, id);
            parameters.push([ty, id]);
        }
        if self.statements(&function.body, Targets::default()) {
            self.leave();
        }

        let module = self.module;
        let result = if self.is_entry_point {
            module.intern(Op::TypeVoid, None, &[])
        } else {
            module.type_of(WORD)
        };
        let signature: Vec<_> =
            [result].into_iter().chain(parameters.iter().map(|[ty, _]| *ty)).collect();
        let (signature, start) = (module.intern(Op::TypeFunction, None, &signature), module.id());
        let code = &mut module.functions;
        code.push(Op::Function, &[&[result, id, NO_CONTROL, signature]]);
        parameters.iter().for_each(|parameter| code.push(Op::FunctionParameter, &[parameter]));
        code.push(Op::Label, &[&[start]]);
        code.0.extend(self.declarations.0.iter().chain(&self.body.0));
        code.push(Op::FunctionEnd, &[]);
    }

    fn push(&mut self, op: Op, operands: &[Word]) {
        self.body.push(op, &[operands]);
    }

    fn result(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.module.id();
        self.body.push(op, &[&[ty, id], operands]);
        id
    }

    fn value(&mut self, op: Op, ty: Type, operands: &[Word]) -> Word {
        let ty = self.module.type_of(ty);
        self.result(op, ty, operands)
    }

    fn pointer_type(&mut self, variable: usize) -> Word {
        let ty = self.module.type_of(self.program.variables[variable]);
        self.module.pointer(StorageClass::Function, ty)
    }

    fn variable(&mut self, index: usize) -> Word {
        if !self.variables.contains_key(&index) {
            let (ty, id) = (self.pointer_type(index), self.module.id());
            let zero = self.module.constant(self.program.variables[index], 0);
            self.declarations
                .push(Op::Variable, &[&[ty, id, StorageClass::Function as Word, zero]]);
            self.variables.insert(index, id);
        }
        self.variables[&index]
    }

    fn assign(&mut self, variable: usize, value: Word) {
        let pointer = self.variable(variable);
        self.push(Op::Store, &[pointer, value]);
    }

    fn read(&mut self, variable: usize) -> Word {
        let pointer = self.variable(variable);
        self.value(Op::Load, self.program.variables[variable], &[pointer])
    }

    fn leave(&mut self) {
        if self.is_entry_point {
            return self.push(Op::Return, &[]);
        }
        let result = self.read(RESULT);
        self.push(Op::ReturnValue, &[result]);
    }

    fn labels<const N: usize>(&mut self) -> [Word; N] {
        [(); N].map(|()| self.module.id())
    }

    /// Says whether control reaches the end.
    fn statements(&mut self, block: &Block, targets: Targets) -> bool {
        block.iter().all(|statement| self.statement(statement, targets))
    }

    /// Writes `block` under `label`, and goes on to `next`.
    fn block(&mut self, label: Word, block: &Block, targets: Targets, next: Word) {
        self.push(Op::Label, &[label]);
        if self.statements(block, targets) {
            self.push(Op::Branch, &[next]);
        }
    }

    fn statement(&mut self, statement: &Statement, targets: Targets) -> bool {
        match statement.action {
            Action::Break => self.push(Op::Branch, &[targets.merge]),
            Action::Continue => self.push(Op::Branch, &[targets.next_round]),
            Action::Return => self.leave(),
            Action::Discard(op) => {
                self.allow(op);
                self.push(op, &[]);
                return op == Op::DemoteToHelperInvocation;
            }
            Action::If => self.branch(statement, targets),
            Action::Loop { tests_first } => self.repetition(statement, tests_first),
            Action::Switch(ref cases) => self.switch(statement, cases, targets),
            _ => self.effect(statement),
        }
        !matches!(statement.action, Action::Break | Action::Continue | Action::Return)
    }

    fn branch(&mut self, Statement { operands, blocks, .. }: &Statement, targets: Targets) {
        let (condition, [then, merge]) = (self.expression(&operands[0]), self.labels());
        let otherwise = if blocks[1].is_empty() { merge } else { self.module.id() };
        self.push(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.push(Op::BranchConditional, &[condition, then, otherwise]);
        self.block(then, &blocks[0], targets, merge);
        if otherwise != merge {
            self.block(otherwise, &blocks[1], targets, merge);
        }
        self.push(Op::Label, &[merge]);
    }

    fn repetition(&mut self, Statement { operands, blocks, .. }: &Statement, tests_first: bool) {
        let [header, body, next_round, merge] = self.labels();
        let targets = Targets { merge, next_round };
        let go_on = |this: &mut Self, condition: Option<Word>, next| match condition {
            Some(condition) => this.push(Op::BranchConditional, &[condition, next, merge]),
            None => this.push(Op::Branch, &[next]),
        };
        self.push(Op::Branch, &[header]);
        self.push(Op::Label, &[header]);
        let condition = tests_first.then(|| self.expression(&operands[0]));
        self.push(Op::LoopMerge, &[merge, next_round, NO_CONTROL]);
        go_on(self, condition, body);
        self.block(body, &blocks[0], targets, next_round);
        self.push(Op::Label, &[next_round]);
        self.statements(&blocks[1], targets);
        let condition = (!tests_first).then(|| self.expression(&operands[0]));
        go_on(self, condition, header);
        self.push(Op::Label, &[merge]);
    }

    fn switch(&mut self, statement: &Statement, cases: &[Case], targets: Targets) {
        let selector = self.expression(&statement.operands[0]);
        let labels: Vec<_> = (0..=cases.len()).map(|_| self.module.id()).collect();
        let merge = labels[cases.len()];
        let mut operands = vec![selector, merge];
        for (case, &label) in cases.iter().zip(&labels) {
            match case.label {
                Some(value) => operands.extend([value, label]),
                None => operands[1] = label,
            }
        }
        self.push(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.push(Op::Switch, &operands);
        for ((case, block), pair) in cases.iter().zip(&statement.blocks).zip(labels.windows(2)) {
            let next = if case.falls_through { pair[1] } else { merge };
            self.block(pair[0], block, Targets { merge, ..targets }, next);
        }
        self.push(Op::Label, &[merge]);
    }

    /// Writes a statement that has no blocks, and that every invocation gets past.
    fn effect(&mut self, statement: &Statement) {
        let ids = self.expressions(&statement.operands);
        match statement.action {
            Action::Assign(variable) => self.assign(variable, ids[0]),
            Action::Store(access) => {
                self.store(access, statement.operands[0].ty, ids[0], &ids[1..])
            }
            Action::Atomic(access, op, result) => {
                let old = self.atomic(access, op, statement.operands[0].ty, [ids[0], ids[1]]);
                result.into_iter().for_each(|variable| self.assign(variable, old));
            }
            Action::Ticket(memory) => {
                let one = self.module.word(1);
                let old = self.atomic(Access::new(memory, 0), Op::AtomicIAdd, WORD, [one, ids[0]]);
                let square = self.value(Op::IMul, WORD, &[old, old]);
                self.atomic(Access::new(memory, 1), Op::AtomicIAdd, WORD, [square, ids[0]]);
            }
            Action::LockedSum(memory, spin) => self.locked_sum(memory, spin, ids[0], ids[1]),
            Action::Export(location) => self.export(location, ids[0]),
            Action::Copy(copy) => self.copy(copy, &ids),
            Action::Call { function, ref references, result } => {
                let callee = Writer::function(self.program, function, self.module, self.functions);
                let pointers = references.iter().map(|&variable| self.variable(variable)).collect();
                let value =
                    self.value(Op::FunctionCall, WORD, &[vec![callee], ids, pointers].concat());
                self.assign(result, value);
            }
            _ => {
                let mut semantics = MemorySemantics::ACQUIRE_RELEASE
                    | MemorySemantics::WORKGROUP_MEMORY
                    | MemorySemantics::UNIFORM_MEMORY;
                let has_images = self.program.memories.iter().any(|memory| memory.image.is_some());
                semantics.set(MemorySemantics::IMAGE_MEMORY, has_images);
                let (scope, semantics) = (
                    self.module.word(Scope::Workgroup as Word),
                    self.module.word(semantics.bits()),
                );
                self.push(Op::ControlBarrier, &[scope, scope, semantics]);
            }
        }
    }
}
