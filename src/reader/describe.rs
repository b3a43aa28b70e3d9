//! Types and constants as the reflection shows them.

use super::small_float::SmallFloat;
use super::types::{ImageType, TypeInfo};
use super::{Flags, Instruction, Kind, Translator, Ty, words};
use crate::Result;
use crate::error::invalid;
use crate::model::{BlockLayout, BlockMember, ImageShape, SpecializationConstant, StructLayout};
use spirv::{Dim, ImageFormat, Op};

impl<'a> Translator<'a> {
    pub(super) fn block_layout(&mut self, ty: Ty<'a>) -> Result<BlockLayout> {
        let Kind::Struct(members) = ty.kind else {
            return Err(invalid!("a block is not a struct"));
        };
        let mut layout = BlockLayout { size: self.explicit_size(ty)?, members: Vec::new() };
        for (index, member) in (0..).zip(members) {
            let (offset, size) =
                member.explicit_extent(ty.id, index).map_err(|fault| self.layout_error(fault))?;
            let (name, inner) = (self.index.name(ty.id, Some(index)), member.ty.without_arrays());
            self.charge(1 + name.len() as u64 / 64)?;
            self.describe_struct(inner)?;
            let is_matrix = matches!(inner.kind, Kind::Matrix(..));
            layout.members.push(BlockMember {
                name,
                offset,
                size: size as u32,
                ty: self.type_name(member.ty),
                array_strides: arrays(member.ty).filter_map(|array| array.stride).collect(),
                matrix_stride: member.decorations.stride.filter(|_| is_matrix),
                row_major: is_matrix && member.decorations.flags.contains(Flags::ROW_MAJOR),
                struct_index: self.described_structs.get(&inner.id).copied(),
            });
        }
        Ok(layout)
    }

    /// Lists a struct once, as copies could grow exponentially with its depth.
    fn describe_struct(&mut self, ty: Ty<'a>) -> Result<()> {
        if matches!(ty.kind, Kind::Struct(_)) && !self.described_structs.contains_key(&ty.id) {
            let layout = StructLayout { name: self.type_name(ty), layout: self.block_layout(ty)? };
            self.described_structs.insert(ty.id, self.reflection.structs.len() as u32);
            self.reflection.structs.push(layout);
        }
        Ok(())
    }

    /// As GLSL writes it.
    fn type_name(&self, ty: Ty<'a>) -> String {
        let inner = ty.without_arrays();
        let (scalar, prefix) = scalar_names(inner.innermost_scalar());
        let name = match inner.kind {
            Kind::Scalar { .. } => scalar,
            Kind::Vector(_, count @ 2..=4) => format!("{prefix}vec{count}"),
            Kind::Vector(_, count) => format!("vector<{scalar}, {count}>"),
            Kind::Matrix(column, count) => format!("{prefix}mat{count}x{}", column.part_count()),
            Kind::Pointer(..) => "reference".to_owned(),
            _ => match self.index.name(inner.id, None).as_str() {
                "" => format!("%{}", inner.id),
                name => format!("{name:.64}"),
            },
        };
        arrays(ty).fold(name, |name, array| match array.kind {
            Kind::Array(_, length) => format!("{name}[{length}]"),
            _ => name + "[]",
        })
    }

    /// Lists a scalar constant that has a `SpecId`.
    pub(super) fn describe_constant(&mut self, inst: Instruction<'a>, id: u32, ty: Ty<'a>) {
        let default = match inst.op {
            Op::SpecConstant => words::literal(inst.operands),
            Op::SpecConstantTrue => 1,
            Op::SpecConstantFalse => 0,
            _ => return,
        };
        let value = self.shader.specialization.get(&id).copied().unwrap_or(default);
        self.reflection.specialization_constants.push(SpecializationConstant {
            id,
            name: self.index.name(inst.id, None),
            ty: self.type_name(ty),
            default: literal(ty, default),
            value: literal(ty, value),
        });
    }
}

/// The levels of arrays in a type, from the outermost.
fn arrays<'a>(ty: Ty<'a>) -> impl Iterator<Item = Ty<'a>> {
    let levels = std::iter::successors(Some(ty), |ty| ty.element());
    levels.take_while(|ty| matches!(ty.kind, Kind::Array(..) | Kind::RuntimeArray(_)))
}

/// The name of a scalar type, and what the names of its vectors start with.
fn scalar_names(ty: &TypeInfo<'_>) -> (String, String) {
    let bits = ty.llvm.map_or(0, |llvm| llvm.bits());
    match ty.small_float() {
        Some(SmallFloat::BFloat16) => ("bfloat16_t".into(), "bf16".into()),
        Some(SmallFloat::E4M3) => ("floate4m3_t".into(), "fe4m3".into()),
        Some(SmallFloat::E5M2) => ("floate5m2_t".into(), "fe5m2".into()),
        None => super::varying::number(ty).names(bits),
    }
}

/// The number that the low bits of `bits` are in a scalar type.
fn literal(ty: Ty<'_>, bits: u64) -> String {
    let Some(llvm) = ty.llvm.filter(|llvm| !llvm.is_bool()) else { return (bits != 0).to_string() };
    let unused = 64u32.saturating_sub(llvm.bits());
    match (llvm.is_float(), llvm.bits()) {
        (true, 16) => half::f16::from_bits(bits as u16).to_string(),
        (true, 32) => format!("{:?}", f32::from_bits(bits as u32)),
        (true, _) => format!("{:?}", f64::from_bits(bits)),
        _ if ty.small_float().is_some() => format!("{:#x}", bits << unused >> unused),
        _ if ty.is_signed() => ((bits << unused) as i64 >> unused).to_string(),
        _ => (bits << unused >> unused).to_string(),
    }
}

pub fn image_shape(ty: Ty<'_>) -> Option<ImageShape> {
    let (Kind::Image(image) | Kind::SampledImage(image)) = ty.kind else { return None };
    let ImageType { dim, arrayed, multisampled, format, .. } = image;
    let name = |dim: Dim| format!("{dim:?}").trim_start_matches("Dim").to_owned();
    let format = (format != ImageFormat::Unknown).then(|| format!("{format:?}"));
    Some(ImageShape { dimension: name(dim), arrayed, multisampled, format })
}
