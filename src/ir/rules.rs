//! Which types LLVM's instructions take. Its builder folds constants without asking.

use super::{Opcode, Type, Value};

pub(super) fn allow_binary(opcode: Opcode, left: Type<'_>, right: Type<'_>) -> bool {
    let is_float = matches!(opcode, Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv);
    let fits = if is_float { left.scalar().is_float() } else { left.scalar().is_int() };
    opcode.is_binary() && left == right && fits
}

pub(super) fn allow_cast(opcode: Opcode, from: Type<'_>, to: Type<'_>) -> bool {
    let (a, b) = (from.scalar(), to.scalar());
    let scalars_fit = match opcode {
        _ if from == to => return opcode.is_cast(),
        Opcode::BitCast => return from.bits() == to.bits() && from.bits() != 0,
        Opcode::Trunc => a.is_int() && b.is_int() && a.bits() > b.bits(),
        Opcode::ZExt | Opcode::SExt => a.is_int() && b.is_int() && a.bits() < b.bits(),
        Opcode::FPTrunc => a.is_float() && b.is_float() && a.bits() > b.bits(),
        Opcode::FPExt => a.is_float() && b.is_float() && a.bits() < b.bits(),
        Opcode::FPToUI | Opcode::FPToSI => a.is_float() && b.is_int(),
        Opcode::UIToFP | Opcode::SIToFP => a.is_int() && b.is_float(),
        Opcode::PtrToInt => a.is_pointer() && b.is_int(),
        Opcode::IntToPtr => a.is_int() && b.is_pointer(),
        Opcode::AddrSpaceCast => a.is_pointer() && b.is_pointer(),
        _ => false,
    };
    scalars_fit && from.with_scalar(b) == to
}

pub(super) fn allow_select(condition: Type<'_>, yes: Type<'_>, no: Type<'_>) -> bool {
    let is_for_each_lane = || yes.is_vector() && condition == yes.with_int(1);
    yes == no && yes.is_sized() && (condition.is_bool() || is_for_each_lane())
}

pub(super) fn allow_offset(pointer: Type<'_>, bytes: Type<'_>) -> bool {
    let lanes_fit = !pointer.is_vector() || !bytes.is_vector() || pointer.lanes() == bytes.lanes();
    pointer.scalar().is_pointer() && bytes.scalar().is_int() && lanes_fit
}

pub(super) fn allow_call<'c>(function: Type<'c>, arguments: &[Value<'c>]) -> bool {
    let Some((parameters, is_variadic)) = function.as_function() else { return false };
    let count_fits =
        arguments.len() == parameters.len() || (is_variadic && arguments.len() > parameters.len());
    count_fits && parameters.iter().zip(arguments).all(|(&ty, argument)| ty == argument.ty())
}
