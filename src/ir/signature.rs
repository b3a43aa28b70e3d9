//! What each `llpc.*` call takes and gives, and the check that a function's calls keep to it.

use super::{Call, Function, ImageCall, StageCall, Type, Value};

/// The start of the names of the calls that live only between two passes of the CPU back end.
const PRIVATE_PREFIX: &str = "llpc.cpu.";

/// An operand or a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Void,
    I1,
    I32,
    I64,
    F32,
    /// A constant `i32`.
    Constant,
    /// One that is not 0.
    Positive,
    /// One that is below 3.
    Axis,
    /// A number or a vector of numbers, of the one type that the call is overloaded on.
    Data,
    /// The same, but not a vector.
    Scalar,
    /// An `i32` or a `float`.
    Word,
    DataOrVoid,
    /// All further operands: numbers of any types.
    Scalars,
    /// All further operands: those of an [`ImageCall`].
    ImageOperands,
    /// All operands: those that `matrix.rs` lists for the call.
    MatrixOperands,
}

#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub parameters: &'static [Kind],
    pub result: Kind,
}

impl Signature {
    pub fn is_variadic(self) -> bool {
        matches!(
            self.parameters.last(),
            Some(Kind::Scalars | Kind::ImageOperands | Kind::MatrixOperands)
        )
    }

    fn check(self, call: Value<'_>) -> Result<(), String> {
        let (operands, mut overload) = (call.operands(), None);
        let fixed = self.parameters.len() - usize::from(self.is_variadic());
        let is_count_right = match self.parameters.last() {
            Some(Kind::Scalars) => operands.len() >= fixed,
            Some(Kind::ImageOperands) => ImageCall::is_complete(call),
            Some(Kind::MatrixOperands) => super::matrix::is_complete(call),
            _ if Call::of(call).is_some_and(Call::is_of_graphics) => {
                operands.len() == fixed && StageCall::of(call).is_some()
            }
            _ => operands.len() == fixed,
        };
        if !is_count_right {
            return Err("its operands are not those of the call".into());
        }
        if !self.result.takes(call, &mut overload) {
            return Err(format!("its result is not {:?}", self.result));
        }
        let kinds = self.parameters.iter().chain(self.parameters.last().into_iter().cycle());
        let mut pairs = kinds.zip(operands).enumerate();
        match pairs.find(|(_, (kind, operand))| !kind.takes(*operand, &mut overload)) {
            Some((index, (kind, _))) => Err(format!("operand {index} is not {kind:?}")),
            None => Ok(()),
        }
    }
}

impl Kind {
    fn takes<'c>(self, value: Value<'c>, overload: &mut Option<Type<'c>>) -> bool {
        let ty = value.ty();
        let is_int = |bits| ty.is_int() && ty.bits() == bits;
        let constant = value.as_u64().filter(|_| is_int(32));
        let is_data = ty.scalar().bits() > 1;
        match self {
            Self::Void => ty.is_void(),
            Self::I1 => is_int(1),
            Self::I32 => is_int(32),
            Self::I64 => is_int(64),
            Self::F32 => ty.is_float() && ty.bits() == 32,
            Self::Constant => constant.is_some(),
            Self::Positive => constant.is_some_and(|constant| constant != 0),
            Self::Axis => constant.is_some_and(|axis| axis < 3),
            Self::Data => is_data && *overload.get_or_insert(ty) == ty,
            Self::Scalar => !ty.is_vector() && Self::Data.takes(value, overload),
            Self::Word => ty.bits() == 32 && !ty.is_vector(),
            Self::DataOrVoid => is_data || ty.is_void(),
            Self::Scalars => is_data && !ty.is_vector(),
            Self::ImageOperands => ty.bits() != 0,
            Self::MatrixOperands => ty.is_sized(),
        }
    }
}

impl Function<'_> {
    /// Checks the calls of this function, if its name says that it is in the table of calls.
    pub(super) fn verify_calls(self) -> Result<(), String> {
        let name = self.name();
        let is_private = name.starts_with(PRIVATE_PREFIX);
        if !name.starts_with("llpc.") || is_private || self.entry().is_some() {
            return Ok(());
        }
        let call = Call::declared_by(self).ok_or_else(|| format!("`{name}` is no known call"))?;
        self.value().users().into_iter().try_for_each(|user| match user.callee() == Some(self) {
            true => call.signature().check(user).map_err(|fault| format!("in `{user:?}`, {fault}")),
            false => Err(format!("`{name}` is used other than by a call")),
        })
    }
}
