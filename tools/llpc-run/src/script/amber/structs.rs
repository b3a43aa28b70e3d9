//! `STRUCT`: a type whose components differ, in the std140 or std430 layout.

use super::Parser;
use super::resources::data_type_named;
use crate::script::lines::{Lines, Result};
use crate::script::{DataType, Scalar};

/// Nested structs multiply their components.
const MAX_COMPONENTS: usize = 1 << 12;

/// Where the components of a type lie.
#[derive(Clone, Default)]
pub struct Layout {
    components: Vec<(usize, Scalar)>,
    size: usize,
    alignment: usize,
}

impl Layout {
    fn of(data_type: DataType, is_array: bool, std140: bool) -> Self {
        let is_strided = is_array || data_type.columns > 1;
        let data_type = if std140 && is_strided { data_type.padded() } else { data_type };
        let components = (0..data_type.components()).map(|index| data_type.offset(index));
        Self {
            components: components.map(|offset| (offset, data_type.scalar)).collect(),
            // A scalar may follow a `vec3` at once.
            size: if is_strided {
                data_type.size()
            } else {
                data_type.rows * data_type.scalar.size()
            },
            alignment: data_type.stride,
        }
    }

    fn append(&mut self, member: &Self, offset: Option<u32>) {
        let natural = self.size.next_multiple_of(member.alignment);
        let start = offset.map_or(natural, |offset| offset as usize);
        self.components.extend(member.components.iter().map(|&(at, scalar)| (start + at, scalar)));
        self.size = self.size.max(start + member.size);
        self.alignment = self.alignment.max(member.alignment);
    }

    /// The offset and type of each component of an endless array of such structs.
    pub fn places(&self) -> impl Iterator<Item = (usize, Scalar)> {
        (0..).flat_map(move |element| {
            self.components.iter().map(move |&(at, scalar)| (element * self.size + at, scalar))
        })
    }

    /// The components and the bytes of one struct.
    pub fn measures(&self) -> (usize, usize) {
        (self.components.len(), self.size)
    }
}

/// Takes the settings after a member's name. Only the offset is run.
fn member_offset(lines: &mut Lines<'_>) -> Result<Option<u32>> {
    let offset = lines.optional_count("OFFSET")?;
    match lines.next_word() {
        Some(setting) => lines.error(format_args!("`{setting}` is not run in a struct")),
        None => Ok(offset),
    }
}

impl Parser<'_> {
    pub(super) fn structure(&mut self) -> Result<()> {
        let lines = &mut self.lines;
        let name = lines.name()?;
        let stride = lines.optional_count("STRIDE")?;
        let mut layouts = [Layout::default(), Layout::default()];
        while let Some(type_name) = lines.next_in_block()? {
            let element = type_name.strip_suffix("[]");
            let plain = data_type_named(element.unwrap_or(type_name)).map(|plain| {
                [false, true].map(|std140| Layout::of(plain, element.is_some(), std140))
            });
            let Some(member) = self.structs.get(type_name).or(plain.as_ref()) else {
                return lines.error(format_args!("`{type_name}` is no type"));
            };
            lines.name()?;
            let offset = member_offset(lines)?;
            layouts.iter_mut().zip(member).for_each(|(all, one)| all.append(one, offset));
            self.budget.spend(lines, 2 * size_of_val(&member[0].components[..]))?;
            let fits = layouts[0].components.len() <= MAX_COMPONENTS;
            lines.require(fits, "the struct has too many components")?;
        }
        lines.require(!layouts[0].components.is_empty(), "the struct has no member")?;
        layouts[1].alignment = layouts[1].alignment.next_multiple_of(16);
        for layout in &mut layouts {
            let fits = stride.is_none_or(|stride| stride as usize >= layout.size);
            lines.require(fits, "the members do not fit the STRIDE")?;
            let natural = layout.size.next_multiple_of(layout.alignment);
            layout.size = stride.map_or(natural, |stride| stride as usize);
            lines.require(layout.size <= crate::script::MAX_BYTES, "the struct is too large")?;
        }
        let is_new = self.structs.insert(name, layouts).is_none();
        lines.require(is_new, format_args!("there is already a struct `{name}`"))
    }
}
