//! Where the fields of an array lie, and what the host puts into it.

use super::Generator;
use super::memory::Role;
use crate::fuzz::program::{Contents, Field, Matrix, Memory, Type, WORD};

/// A field that has no place yet. With several columns it is a matrix.
#[derive(Clone, Copy, PartialEq)]
pub struct Member {
    pub ty: Type,
    pub columns: usize,
}

impl From<Type> for Member {
    fn from(ty: Type) -> Self {
        Self { ty, columns: 1 }
    }
}

impl Generator {
    /// The fields and the stride, in std430 or scalar layout.
    pub(super) fn lay_out(&mut self, members: &[Member], role: Role) -> (Vec<Field>, usize) {
        // The other roles count on the order of their fields.
        let is_free = matches!(role, Role::General | Role::Results) && members != [WORD.into()];
        let is_scalar_layout = self.random.bool();
        let empty = |offset| Field { ty: None, offset, matrix: None };
        let (mut fields, mut end, mut largest) = (Vec::new(), 0_usize, 1);
        for &Member { ty, columns } in members {
            let is_row_major = columns > 1 && self.random.bool();
            let (lines, length) =
                if is_row_major { (ty.length, columns) } else { (columns, ty.length) };
            let components = if is_scalar_layout { 1 } else { length.next_power_of_two() };
            let alignment = ty.component_size() * components;
            let gap = if members.len() > 1 && self.percent(15) { alignment } else { 0 };
            let (offset, size) =
                (end.next_multiple_of(alignment) + gap, ty.component_size() * length);
            let stride = size.next_multiple_of(alignment) + gap;
            let matrix = (columns > 1).then_some(Matrix { columns, stride, is_row_major });
            fields.extend((is_free && self.percent(12)).then(|| empty(offset)));
            fields.push(Field { ty: Some(ty), offset, matrix });
            end = offset + if columns > 1 { lines * stride } else { size };
            largest = largest.max(alignment);
        }
        fields.extend((is_free && self.percent(8)).then(|| empty(end)));
        let gap = if (is_free || role == Role::Record) && self.percent(15) { largest } else { 0 };
        (fields, end.next_multiple_of(largest) + gap)
    }

    /// Random bytes, but for floats that arithmetic can take.
    pub(super) fn contents_with_floats(&mut self, memory: &Memory) -> Contents {
        let mut bytes = vec![0; (memory.length * memory.stride).next_multiple_of(4)];
        self.random.fill(&mut bytes);
        for &field in &memory.fields {
            let Some(ty) = field.ty.filter(|ty| ty.is_float()) else { continue };
            let columns = (0..field.columns()).map(|column| field.column(column));
            let offsets = columns.flat_map(|(start, step)| (start..).step_by(step).take(ty.length));
            let size = ty.component_size();
            for offset in offsets {
                for element in bytes.chunks_exact_mut(memory.stride) {
                    let number = if field.matrix.is_some() { self.quarters() } else { self.real() };
                    element[offset..][..size]
                        .copy_from_slice(&ty.encode(number).to_le_bytes()[..size]);
                }
            }
        }
        Contents::Listed(bytemuck::pod_collect_to_vec(&bytes))
    }
}
