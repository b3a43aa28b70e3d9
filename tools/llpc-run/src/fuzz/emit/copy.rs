//! Copies of whole structs and matrices.

use super::{NO_CONTROL, Writer};
use crate::fuzz::program::{Access, BOOL, Manner, Transfer};
use spirv::{MemoryAccess, Op, Word};

impl Writer<'_> {
    pub(super) fn copy(&mut self, Transfer { to, from, other, manner }: Transfer, ids: &[Word]) {
        if let Manner::Matrix | Manner::Transpose = manner {
            let (target, source) =
                (self.field_pointer(to, ids[0]), self.field_pointer(from, ids[1]));
            let mut matrix = self.load_at(source);
            if manner == Manner::Transpose {
                matrix = self.result(Op::Transpose, target.target, &[matrix]);
            }
            return self.store_at(target, matrix);
        }
        let target = self.element_pointer(to.path, ids[0]);
        let same_type = self.module.element_type(self.program, from.path.memory) == target.target;
        if manner == Manner::Memory && same_type {
            let source = self.element_pointer(from.path, ids[1]);
            let operands = [target, source].map(|pointer| match pointer.memory_operands() {
                none if none.is_empty() => vec![MemoryAccess::NONE.bits()],
                some => some,
            });
            return self.body.push(Op::CopyMemory, &[&[target.id, source.id], &operands.concat()]);
        }
        let plain = self.module.plain_struct(&self.program.memories[to.path.memory]);
        let ty = if manner.chooses() { plain } else { target.target };
        let value = match manner {
            Manner::Phi => self.phi(ty, ids[3], [(from, ids[1]), (other, ids[2])]),
            Manner::Select | Manner::Call => {
                let (first, second) =
                    (self.element(from, ids[1], ty), self.element(other, ids[2], ty));
                let (op, callee) = match manner {
                    Manner::Call => (Op::FunctionCall, Some(self.chooser(ty))),
                    _ => (Op::Select, None),
                };
                self.result(op, ty, &[callee.as_slice(), &[ids[3], first, second]].concat())
            }
            _ => self.element(from, ids[1], ty),
        };
        let value = self.retyped(value, ty, target.target);
        self.store_at(target, value);
    }

    fn retyped(&mut self, value: Word, from: Word, to: Word) -> Word {
        if from == to { value } else { self.result(Op::CopyLogical, to, &[value]) }
    }

    /// Loads an element as a struct of type `ty`.
    fn element(&mut self, access: Access, index: Word, ty: Word) -> Word {
        let pointer = self.element_pointer(access.path, index);
        let value = self.load_at(pointer);
        self.retyped(value, pointer.target, ty)
    }

    fn phi(&mut self, ty: Word, condition: Word, sources: [(Access, Word); 2]) -> Word {
        let [first, second, merge] = self.labels();
        self.push(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.push(Op::BranchConditional, &[condition, first, second]);
        let mut incoming = Vec::new();
        for (label, (access, index)) in [first, second].into_iter().zip(sources) {
            self.push(Op::Label, &[label]);
            incoming.extend([self.element(access, index, ty), label]);
            self.push(Op::Branch, &[merge]);
        }
        self.push(Op::Label, &[merge]);
        self.result(Op::Phi, ty, &incoming)
    }

    /// A new function that returns its second argument if the first is true, else its third.
    fn chooser(&mut self, ty: Word) -> Word {
        let truth = self.module.type_of(BOOL);
        let signature = self.module.intern(Op::TypeFunction, None, &[ty, truth, ty, ty]);
        let [function, condition, first, second, start, then, merge] = self.labels();
        let instructions: [(Op, &[Word]); 12] = [
            (Op::Function, &[ty, function, NO_CONTROL, signature]),
            (Op::FunctionParameter, &[truth, condition]),
            (Op::FunctionParameter, &[ty, first]),
            (Op::FunctionParameter, &[ty, second]),
            (Op::Label, &[start]),
            (Op::SelectionMerge, &[merge, NO_CONTROL]),
            (Op::BranchConditional, &[condition, then, merge]),
            (Op::Label, &[then]),
            (Op::ReturnValue, &[first]),
            (Op::Label, &[merge]),
            (Op::ReturnValue, &[second]),
            (Op::FunctionEnd, &[]),
        ];
        for (op, operands) in instructions {
            self.module.functions.push(op, &[operands]);
        }
        function
    }
}
