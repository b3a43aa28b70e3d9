//! The cooperative matrices that a device has, against those that a module uses.

use crate::executor::Unsupported;
use anyhow::{Context, Result, anyhow, ensure};
use ash::vk::{self, ComponentTypeKHR as Component};
use rspirv::dr::{Instruction, Module, Operand};
use spirv::{FPEncoding, Op};

type Kind<'a> = vk::CooperativeMatrixPropertiesKHR<'a>;

/// A matrix type of subgroup scope.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Matrix {
    component: Component,
    size: [u32; 2],
    /// 0 for A, 1 for B and 2 for an accumulator.
    role: u32,
}

impl std::fmt::Display for Matrix {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}x{} {:?}", self.size[0], self.size[1], self.component)
    }
}

/// A, B and C.
fn operands(kind: &Kind<'_>) -> [Matrix; 3] {
    let (m, n, k) = (kind.m_size, kind.n_size, kind.k_size);
    [(kind.a_type, [m, k], 0), (kind.b_type, [k, n], 1), (kind.c_type, [m, n], 2)]
        .map(|(component, size, role)| Matrix { component, size, role })
}

/// Names the first product or matrix of `spirv` that none of `kinds` has. The module is one that the
/// `spirv` target wrote, so its sizes are plain constants and no product saturates.
pub fn check(kinds: &[Kind<'_>], spirv: &[u8]) -> Result<()> {
    let module = rspirv::dr::load_bytes(spirv).map_err(|error| anyhow!("{error}"))?;
    let is_plain = |kind: &&Kind<'_>| {
        kind.scope == vk::ScopeKHR::SUBGROUP
            && kind.saturating_accumulation == vk::FALSE
            && kind.c_type == kind.result_type
    };
    let offered: Vec<_> = kinds.iter().filter(is_plain).map(operands).collect();
    let with_op = |op| module.all_inst_iter().filter(move |it| it.class.opcode == op);
    for product in with_op(Op::CooperativeMatrixMulAddKHR) {
        let of_operand = |index: usize| {
            let ty = definition(&module, &product.operands[index])?.result_type?;
            matrix(&module, definition(&module, &Operand::IdRef(ty))?)
        };
        let [Some(a), Some(b), Some(c)] = [0, 1, 2].map(of_operand) else {
            return Err(anyhow!("a product's operands are no matrices"));
        };
        let name = format!("matrices of {a} times {b} plus {c}");
        ensure!(offered.contains(&[a, b, c]), Unsupported(name));
    }
    for ty in with_op(Op::TypeCooperativeMatrixKHR) {
        let used = matrix(&module, ty).context("a matrix type is malformed")?;
        ensure!(offered.as_flattened().contains(&used), Unsupported(format!("matrices of {used}")));
    }
    Ok(())
}

fn definition<'m>(module: &'m Module, id: &Operand) -> Option<&'m Instruction> {
    let id = id.id_ref_any()?;
    module.all_inst_iter().find(|instruction| instruction.result_id == Some(id))
}

fn matrix(module: &Module, ty: &Instruction) -> Option<Matrix> {
    let operand = |index: usize| definition(module, ty.operands.get(index)?);
    let number = |index| match operand(index)?.operands[..] {
        [Operand::LiteralBit32(number)] => Some(number),
        _ => None,
    };
    let component = component(operand(0)?)?;
    Some(Matrix { component, size: [number(2)?, number(3)?], role: number(4)? })
}

fn component(ty: &Instruction) -> Option<Component> {
    use Operand::LiteralBit32 as Number;
    // Vulkan numbers the widths of each family in order.
    let sized = |first: Component, steps: u32| Component::from_raw(first.as_raw() + steps as i32);
    Some(match ty.operands[..] {
        [Number(bits)] => sized(Component::FLOAT16, (bits / 16).checked_ilog2()?),
        [Number(bits), Number(0)] => sized(Component::UINT8, (bits / 8).checked_ilog2()?),
        [Number(bits), Number(_)] => sized(Component::SINT8, (bits / 8).checked_ilog2()?),
        [_, Operand::FPEncoding(encoding)] => Component::from_raw(match encoding {
            FPEncoding::BFloat16KHR => 1_000_141_000,
            FPEncoding::Float8E4M3EXT => 1_000_491_002,
            FPEncoding::Float8E5M2EXT => 1_000_491_003,
        }),
        _ => return None,
    })
}
