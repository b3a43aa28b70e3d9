//! SPIR-V values as the reader holds them, and checked ways to get at them.

use super::pointer::Pointer;
use super::{Id, Instruction, Kind, Translator, Ty};
use crate::error::{ensure, invalid};
use crate::ir::{Space, Type, Value};
use crate::{Error, Result};
use smallvec::{SmallVec, smallvec};
use spirv::StorageClass;

/// The few LLVM values, or their types, that stand for something other than an aggregate.
pub type Fields<T> = SmallVec<[T; 5]>;

/// A SPIR-V value.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub ty: Ty<'a>,
    pub data: Data<'a>,
}

#[derive(Clone, Copy)]
pub enum Data<'a> {
    /// A scalar or a vector.
    Value(Value<'a>),
    /// The members, elements or columns of an aggregate.
    Parts(&'a [Operand<'a>]),
    /// A large aggregate, in memory that does not change while the value is alive.
    Stored(&'a Pointer<'a>),
    /// The null value of anything but a scalar or a vector.
    Null,
    Pointer(&'a Pointer<'a>),
    /// The resource and element of an image or a sampler, or of both in that order. Also the
    /// fields of a tensor layout or view.
    Handles(&'a [Value<'a>]),
    /// A pointer to a texel, as the instruction that made it.
    Texel(&'a Instruction<'a>),
}

impl<'a> From<Value<'a>> for Data<'a> {
    fn from(value: Value<'a>) -> Self {
        Self::Value(value)
    }
}

impl<'a> Operand<'a> {
    /// Pairs a result with its declared type, which a scalar or vector has to match.
    pub fn new(ty: Ty<'a>, data: Data<'a>) -> Result<Self> {
        let found = if let Data::Value(value) = data { Some(value.ty()) } else { None };
        ensure!(found == ty.llvm, "the result type %{} does not fit the operands", ty.id);
        Ok(Self { ty, data })
    }

    pub fn null(ty: Ty<'a>) -> Self {
        Self { ty, data: ty.llvm.map_or(Data::Null, |llvm| llvm.zero().into()) }
    }

    pub fn value(self) -> Result<Value<'a>> {
        match self.data {
            Data::Value(value) => Ok(value),
            _ => Err(invalid!("an operand of type %{} is not a scalar or a vector", self.ty.id)),
        }
    }

    /// The same value as `ty`, which must have the same shape.
    pub fn expect(self, ty: Ty<'a>) -> Result<Self> {
        ensure!(self.ty.shape == ty.shape, "expected the type %{}, found %{}", ty.id, self.ty.id);
        Ok(Self { ty, ..self })
    }
}

impl<'a> Translator<'a> {
    pub(super) fn define(&mut self, id: Id, operand: Operand<'a>) {
        self.operands.insert(id, (operand, self.place));
    }

    /// Lets every function see a value that needs no instructions.
    pub(super) fn make_global(&mut self, id: Id) {
        self.operands.entry(id).and_modify(|(_, place)| *place = super::Dominance::ROOT);
    }

    pub(super) fn operand(&self, id: Id) -> Result<Operand<'a>> {
        let &(operand, place) =
            self.operands.get(&id).ok_or_else(|| self.undefined(id, "value"))?;
        let visible = place == self.place || self.dominance.dominates(place, self.place);
        ensure!(visible, "the definition of {} does not dominate its use", self.index.describe(id));
        Ok(operand)
    }

    /// Why `id` cannot be used as a `what`.
    pub(super) fn undefined(&self, id: Id, what: &str) -> Error {
        let missing =
            || invalid!("{} is not a {what} defined before here", self.index.describe(id));
        self.refused.get(&id).cloned().unwrap_or_else(missing)
    }

    /// A scalar or a vector.
    pub(super) fn value(&self, id: Id) -> Result<Value<'a>> {
        self.operand(id)?.value()
    }

    /// A scalar or vector of just this type.
    pub(super) fn typed(&self, id: Id, ty: Type<'a>) -> Result<Value<'a>> {
        let value = self.value(id)?;
        ensure!(value.ty() == ty, "%{id} has the type {:?}, not {ty:?}", value.ty());
        Ok(value)
    }

    /// An integer or a vector of them.
    pub(super) fn int(&self, id: Id) -> Result<Value<'a>> {
        let value = self.value(id)?;
        let scalar = value.ty().scalar();
        ensure!(scalar.is_int() && !scalar.is_bool(), "%{id} is not an integer");
        Ok(value)
    }

    pub(super) fn scalar_int(&self, id: Id) -> Result<Value<'a>> {
        let value = self.int(id)?;
        ensure!(!value.ty().is_vector(), "%{id} is not a scalar");
        Ok(value)
    }

    /// A scalar integer of any width, as an `i32`.
    pub(super) fn int32(&self, id: Id) -> Result<Value<'a>> {
        Ok(self.b.resize(self.scalar_int(id)?, self.b.i32(), false))
    }

    /// A boolean or a vector of them.
    pub(super) fn boolean(&self, id: Id) -> Result<Value<'a>> {
        let value = self.value(id)?;
        ensure!(value.ty().scalar().is_bool(), "%{id} is not a boolean");
        Ok(value)
    }

    /// A float or a vector of them, to compute with: flushed, if the float controls say so, and
    /// widened, if it is a small float.
    pub(super) fn float(&self, id: Id) -> Result<Value<'a>> {
        let operand = self.operand(id)?;
        let value = operand.value()?;
        if let Some(encoding) = operand.ty.small_float() {
            return Ok(encoding.widen(self.b, value));
        }
        ensure!(value.ty().scalar().is_float(), "%{id} is not a float");
        Ok(self.flush(value))
    }

    /// The first `N` operands of `inst`, each got by `get` and all of one type.
    pub(super) fn alike<const N: usize>(
        &self,
        inst: Instruction<'a>,
        get: fn(&Self, Id) -> Result<Value<'a>>,
    ) -> Result<[Value<'a>; N]> {
        let mut values = [get(self, inst.word(0)?)?; N];
        for index in 1..N {
            values[index] = get(self, inst.word(index)?)?;
            ensure!(values[index].ty() == values[0].ty(), "the operands' types differ");
        }
        Ok(values)
    }

    /// An integer constant, after specialization.
    pub(super) fn constant_u32(&self, id: Id) -> Result<u32> {
        let value =
            self.scalar_int(id)?.as_u64().ok_or_else(|| invalid!("%{id} is no constant"))?;
        u32::try_from(value).map_err(|_| invalid!("the constant %{id} does not fit 32 bits"))
    }

    /// An aggregate of type `ty` whose parts are scalars or vectors.
    pub(super) fn aggregate(&self, ty: Ty<'a>, values: &[Value<'a>]) -> Result<Data<'a>> {
        let fits = ty.is_aggregate() && ty.part_count() as usize == values.len();
        ensure!(fits, "the result type does not have {} parts", values.len());
        let part = |index: usize| Operand::new(ty.part(index as u32)?, values[index].into());
        Ok(Data::Parts(self.arena.alloc_slice_try_fill_with(values.len(), part)?))
    }

    /// The fields of a pointer, image or sampler, and none for other kinds.
    pub(super) fn opaque_fields(&self, kind: Kind<'a>) -> Fields<Type<'a>> {
        use StorageClass::*;
        let word = self.b.i32();
        match kind {
            Kind::Image(_) | Kind::Sampler => smallvec![word; 2],
            Kind::SampledImage(_) => smallvec![word; 4],
            Kind::Tensor(tensor) => smallvec![word; tensor.fields()],
            Kind::Pointer(PhysicalStorageBuffer, _) => smallvec![self.b.i64()],
            Kind::Pointer(Function | Private | Input | Output, _) => {
                smallvec![self.b.pointer(Space::PRIVATE), word]
            }
            Kind::Pointer(Workgroup, _) => {
                smallvec![self.b.pointer(Space::WORKGROUP), word, word, word]
            }
            Kind::Pointer(..) => smallvec![word; 5],
            _ => smallvec![],
        }
    }

    pub(super) fn field_types(&self, ty: Ty<'a>) -> Fields<Type<'a>> {
        ty.llvm.map_or_else(|| self.opaque_fields(ty.kind), |llvm| smallvec![llvm])
    }

    /// Takes apart anything but an aggregate, so that it can be selected, passed or stored.
    pub(super) fn fields(&self, operand: Operand<'a>) -> Result<Fields<Value<'a>>> {
        let types = self.field_types(operand.ty);
        let fields: Fields<_> = match operand.data {
            Data::Value(value) => smallvec![value],
            Data::Handles(handles) => handles.into(),
            Data::Pointer(pointer) => self.pointer_fields(pointer),
            // No resource or offset is all ones.
            Data::Null => types
                .iter()
                .map(|&ty| if ty.bits() == 32 { ty.ones() } else { ty.zero() })
                .collect(),
            _ => return Err(invalid!("a value of type %{} cannot be used here", operand.ty.id)),
        };
        let fits = fields.iter().map(|field| field.ty()).eq(types);
        ensure!(fits, "the pointer does not belong to its storage class");
        Ok(fields)
    }

    /// The reverse of [`fields`](Self::fields).
    pub(super) fn join_fields(&self, ty: Ty<'a>, fields: &[Value<'a>]) -> Result<Operand<'a>> {
        let data = match (ty.kind, fields) {
            (Kind::Pointer(class, pointee), _) => {
                Data::Pointer(self.arena.alloc(self.pointer_from_fields(class, pointee, fields)?))
            }
            (_, &[value]) => value.into(),
            _ => Data::Handles(self.arena.alloc_slice_copy(fields)),
        };
        Ok(Operand { ty, data })
    }
}
