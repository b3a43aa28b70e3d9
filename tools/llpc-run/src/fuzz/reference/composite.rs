//! What is done with whole structs and matrices: copies and products.

use super::memory::Touch;
use super::{Machine, Result, Value, Values, float};
use crate::fuzz::program::{Access, Manner, Transfer, Type};
use spirv::Op;

fn transposed(columns: &[Value]) -> Vec<Value> {
    let row = |row| [0, 1, 2, 3].map(|at| columns.get(at).map_or(0, |column: &Value| column[row]));
    (0..4).map(row).collect()
}

impl Machine<'_> {
    /// Reads the columns of a field, and replaces them by `new` if there are any.
    fn columns(
        &mut self,
        Access { path, field }: Access,
        index: u64,
        id: usize,
        new: Option<&[Value]>,
    ) -> Result<Vec<Value>> {
        let storage = &mut self.memories[path.memory];
        let touch = if new.is_some() { Touch::Write } else { Touch::Read };
        let visit = |column: usize| {
            let spot = storage.spot(field, [index, column as u64], None, id)?;
            storage.update(spot, self.moment, touch, |old| new.map_or(old, |new| new[column]))
        };
        (0..self.program.memories[path.memory].fields[field].columns()).map(visit).collect()
    }

    pub(super) fn copy(&mut self, copy: Transfer, operands: &[Values], id: usize) -> Result<()> {
        let Transfer { to, from, other, manner } = copy;
        let operand = |at: usize| operands[at][id][0];
        let fields = match manner {
            Manner::Matrix | Manner::Transpose => to.field..to.field + 1,
            _ => 0..self.program.memories[to.path.memory].fields.len(),
        };
        for field in fields {
            let mut value = self.columns(Access { field, ..from }, operand(1), id, None)?;
            if manner.chooses() {
                let second = self.columns(Access { field, ..other }, operand(2), id, None)?;
                value = if operand(3) == 0 { second } else { value };
            } else if manner == Manner::Transpose {
                value = transposed(&value);
            }
            self.columns(Access { field, ..to }, operand(0), id, Some(&value))?;
        }
        Ok(())
    }

    /// A matrix times a vector, or the reverse, as a vector of type `ty`.
    pub(super) fn product(
        &mut self,
        (access, op): (Access, Op),
        ty: Type,
        operands: &[Values],
        id: usize,
    ) -> Result<Value> {
        let columns = self.columns(access, operands[0][id][0], id, None)?;
        let field = self.program.memories[access.path.memory].fields[access.field];
        let (count, lines) = match op {
            Op::MatrixTimesVector => (columns.len(), transposed(&columns)),
            _ => (field.ty.map_or(0, |column| column.length), columns),
        };
        let mut result = Value::default();
        for (component, line) in result.iter_mut().zip(lines).take(ty.length) {
            *component = float::dot(ty, line, operands[1][id], count)?;
        }
        Ok(result)
    }
}
