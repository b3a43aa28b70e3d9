//! Writes expressions.

use super::Writer;
use super::module::EXTENDED;
use crate::fuzz::program::{CLUSTER, Expression, Operation, WORD};
use spirv::{Decoration, GroupOperation, Op, Scope, StorageClass, Word};

impl Writer<'_> {
    pub(super) fn expressions(&mut self, expressions: &[Expression]) -> Vec<Word> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn expression(
        &mut self,
        &Expression { ty, operation, ref operands }: &Expression,
    ) -> Word {
        let ids = self.expressions(operands);
        let (op, operands) = match operation {
            Operation::Constant(value) => return self.module.constant(ty, value),
            Operation::Variable(variable) => return self.read(variable),
            Operation::LoadWhole(access) => return self.load_whole(access, ty, ids[0]),
            Operation::Load(access) => return self.load(access, ty, &ids),
            Operation::Product(access, op) => {
                let pointer = self.field_pointer(access, ids[0]);
                let matrix = self.load_at(pointer);
                (
                    op,
                    if op == Op::MatrixTimesVector {
                        vec![matrix, ids[1]]
                    } else {
                        vec![ids[1], matrix]
                    },
                )
            }
            Operation::Input(index) => return self.input(index),
            Operation::Derivative(op) => (self.allow(op), ids),
            Operation::IsHelper => (self.allow(Op::IsHelperInvocationEXT), ids),
            Operation::BuiltIn(name, axis) if self.program.fragment.is_some() => {
                return self.pixel_id(name, axis);
            }
            Operation::BuiltIn(name, axis) => {
                let whole =
                    self.module.type_of(WORD.with_length(if axis.is_some() { 3 } else { 1 }));
                let variable = self.module.built_in(StorageClass::Input, name, whole);
                let value = self.result(Op::Load, whole, &[variable]);
                let Some(axis) = axis else { return value };
                (Op::CompositeExtract, vec![value, axis])
            }
            Operation::Core(op) => (op, ids),
            Operation::Extended(op) => (Op::ExtInst, [vec![EXTENDED, op as Word], ids].concat()),
            Operation::Construct => {
                (Op::CompositeConstruct, ids.into_iter().cycle().take(ty.length).collect())
            }
            Operation::Swizzle([pick, ..]) if ty.length == 1 => {
                (Op::CompositeExtract, vec![ids[0], pick])
            }
            Operation::Swizzle(picks) => {
                (Op::VectorShuffle, [&[ids[0]; 2], &picks[..ty.length]].concat())
            }
            Operation::Subgroup(op) => {
                (op, [vec![self.module.word(Scope::Subgroup as Word)], ids].concat())
            }
            Operation::Fold(op, extent) => {
                let mut operands =
                    vec![self.module.word(Scope::Subgroup as Word), extent as Word, ids[0]];
                operands.extend(
                    (extent == GroupOperation::ClusteredReduce).then(|| self.module.word(CLUSTER)),
                );
                (op, operands)
            }
        };
        let id = self.value(op, ty, &operands);
        if matches!(op, Op::FAdd | Op::FSub | Op::FMul)
            || matches!(operation, Operation::Product(..))
        {
            self.module.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }
}
