//! Inputs, colours, derivatives and discards.

use super::memory::saved_variables;
use super::statement::Surroundings;
use super::{DATA, Generator};
use crate::fuzz::program::{
    Action, BOOL, Block, Expression, FLOAT, Fragment, Input, Interpolation, Operation, Statement,
    Type, WORD,
};
use spirv::{BuiltIn, Op};

/// Powers of two, so that they hold whole blocks however often they are halved.
const TARGETS: &[[u32; 3]] = &[[4, 4, 1], [4, 8, 1], [8, 4, 1], [8, 8, 1], [16, 4, 1], [16, 8, 1]];

const FINE: &[Op] = &[Op::DPdxFine, Op::DPdyFine, Op::DPdxFine, Op::DPdyFine, Op::FwidthFine];
const COARSE: &[Op] =
    &[Op::DPdx, Op::DPdy, Op::Fwidth, Op::DPdxCoarse, Op::DPdyCoarse, Op::FwidthCoarse];

impl Generator {
    /// Drops the features that need a workgroup, and adds those of a fragment shader.
    pub(super) fn become_fragment_shader(&mut self) {
        let (writes_memory, demotes, kills) =
            (self.percent(55), self.percent(45), self.percent(35));
        let features = &mut self.features;
        (features.subgroups, features.barriers) = (false, false);
        (features.demotes, features.kills) = (demotes, kills);
        features.atomics &= writes_memory;
        let [width, height, _] = self.pick(TARGETS);
        let reach =
            if self.random.bool() { width + height } else { self.random.u32(1..width + height) };
        let inputs = self.inputs();
        let program = &mut self.program;
        (program.workgroup, program.groups) = ([width, height, 1], [1; 3]);
        program.uses_subgroups = false;
        program.fragment = Some(Fragment { reach, inputs, outputs: Vec::new(), writes_memory });
    }

    /// Those of one location share their type and interpolation, as Vulkan asks.
    fn inputs(&mut self) -> Vec<Input> {
        use Interpolation::{Flat, Linear, Perspective};
        let (mut inputs, mut location) = (Vec::new(), 0);
        for _ in 0..self.random.u32(1..6) {
            let (scalar, interpolation) = self.pick(&[
                (WORD, Flat),
                (FLOAT, Flat),
                (FLOAT, Linear),
                (FLOAT, Perspective),
                (FLOAT, Perspective),
            ]);
            let mut component = self.pick(&[0, 0, 0, 1, 2]);
            while component < 4 {
                let length = self.random.u32(1..=4 - component);
                let planes = [(); 4].map(|()| [50, 4, 4].map(|most| self.random.i32(-most..=most)));
                let ty = scalar.with_length(length as usize);
                inputs.push(Input { ty, location, component, interpolation, planes });
                component += length + self.pick(&[0, 0, 1, 4]);
            }
            location += self.pick(&[1, 1, 2]);
        }
        inputs
    }

    /// A colour for each variable that is saved.
    pub(super) fn add_outputs(&mut self) {
        let variables = &self.program.variables;
        if let Some(fragment) = &mut self.program.fragment {
            // Few devices draw into three channels.
            let words = |at: usize| WORD.with_length(variables[at].length.next_power_of_two());
            fragment.outputs = saved_variables().map(words).collect();
        }
    }

    fn export(&mut self, location: usize, value: Expression) -> Option<Statement> {
        let ty = self.program.fragment.as_ref()?.outputs[location];
        let value = self.cast(value, ty);
        Some(self.statement(Action::Export(location), [value], []))
    }

    pub(super) fn export_variables(&mut self) -> Block {
        let saved = saved_variables().enumerate();
        saved
            .filter_map(|(location, variable)| self.export(location, self.variable(variable)))
            .collect()
    }

    fn input(&mut self) -> Option<Expression> {
        let inputs = &self.program.fragment.as_ref()?.inputs;
        let index = self.random.usize(..inputs.len());
        Some(Expression::new(inputs[index].ty, Operation::Input(index), []))
    }

    /// Now and then, a value that only a fragment shader has.
    pub(super) fn fragment_value(&mut self, ty: Type, depth: u32) -> Option<Expression> {
        self.program.fragment.as_ref()?;
        let value = match self.random.u32(..50) {
            0..5 => self.input()?,
            5 if self.features.demotes => Expression::new(BOOL, Operation::IsHelper, []),
            6..14 if depth > 0 && self.is_uniform_here => self.derivative(depth - 1),
            _ => return None,
        };
        Some(self.cast(value, ty))
    }

    fn derivative(&mut self, depth: u32) -> Expression {
        let ty = FLOAT.with_length(self.pick(&[1, 1, 1, 2, 4]));
        if self.percent(80) {
            let source = if self.features.floats { ty } else { ty.of(WORD.scalar) };
            let operand = if self.percent(30) {
                self.load(depth)
            } else {
                self.expression(source, depth + 1)
            };
            return Expression::new(
                ty,
                Operation::Derivative(self.pick(FINE)),
                [self.cast(operand, ty)],
            );
        }
        // A coarse derivative may take either row or column, so both must give the same.
        let [across, down] = [0, 1].map(|axis| {
            let position = Expression::built_in(BuiltIn::LocalInvocationId, Some(axis));
            position.clone().with(Op::IMul, position.by(Op::IAdd, self.random.u32(..9)))
        });
        let sum = across.with(Op::ISub, down).convert(Op::ConvertSToF, FLOAT.scalar);
        let operand =
            self.input().filter(|it| it.ty.is_float() && self.random.bool()).unwrap_or(sum);
        Expression::new(operand.ty, Operation::Derivative(self.pick(COARSE)), [operand])
    }

    /// Now and then, statements that only a fragment shader has.
    pub(super) fn fragment_idiom(&mut self, around: Surroundings) -> Option<Block> {
        let outputs = self.program.fragment.as_ref()?.outputs.len();
        match self.random.u32(..40) {
            0..6 if self.is_uniform_here => Some(self.derivative_for_some(around)),
            6..9 if self.features.demotes => Some(vec![self.discard(Op::DemoteToHelperInvocation)]),
            9..12 if self.features.kills => {
                let op = self.pick(&[Op::Kill, Op::TerminateInvocation]);
                Some(vec![self.discard(op)])
            }
            12 => {
                let (location, value) = (self.random.usize(..outputs), self.expression(WORD, 1));
                let export = self.export(location, value)?;
                // Nothing overwrites it if the shader ends here.
                let ends = around.is_entry_point && !self.is_uniform_here;
                let end = ends.then(|| self.statement(Action::Return, [], []));
                Some([export].into_iter().chain(end).collect())
            }
            _ => None,
        }
    }

    /// A derivative whose only use is in a divergent branch, to which a compiler may want to move it.
    fn derivative_for_some(&mut self, around: Surroundings) -> Block {
        let (variable, depth) = (self.random.usize(DATA), self.random.u32(..3));
        let derivative = self.derivative(depth);
        let derivative = self.cast(derivative, self.program.variables[variable]);
        let (first, condition) = (self.assign(variable, derivative), self.condition(1));
        let mut inside = match self.budget > 0 && self.random.bool() {
            true => self.block(around.under(false), 2),
            false => Block::new(),
        };
        inside.push(self.mix_into_result(self.variable(variable)));
        let branch = self.statement(Action::If, [condition], [inside, Block::new()]);
        let other = self.pattern(1);
        let other = self.cast(other, self.program.variables[variable]);
        vec![first, branch, self.assign(variable, other)]
    }

    /// Drops some pixels, though seldom most.
    fn discard(&mut self, op: Op) -> Statement {
        let rare = self.pattern(1).by(Op::UMod, self.random.u32(2..8));
        let rare = rare.compare(Op::IEqual, Expression::word(1));
        let condition =
            if self.random.bool() { rare } else { rare.with(Op::LogicalAnd, self.condition(1)) };
        let mut inside = Block::from_iter(self.percent(25).then(|| self.store()));
        inside.push(self.statement(Action::Discard(op), [], []));
        self.statement(Action::If, [condition], [inside, Block::new()])
    }
}
