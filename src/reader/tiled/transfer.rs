//! Loads and stores of tiled matrices: their operands, and the choice of a way.

use super::spread_of;
use super::tensor::{Layout, View};
use crate::Result;
use crate::abi::BufferDescriptor;
use crate::error::{ensure, invalid};
use crate::ir::{MatrixRole, Spread, Tiled, Type, Value};
use crate::reader::function::Callback;
use crate::reader::pointer::{Base, Pointer};
use crate::reader::{Id, Instruction, Kind, Translator, Ty};
use spirv::{StorageClass, TensorAddressingOperands, TensorClampMode};

/// The widest access, and what Vulkan has a matrix's pointer be a multiple of.
pub(super) const WIDEST_BYTES: u32 = 16;

/// One load or store.
#[derive(Clone, Copy)]
pub(super) struct Transfer<'a> {
    pub pointer: Pointer<'a>,
    pub component: Type<'a>,
    pub spread: Spread,
    /// What a store writes.
    pub stored: Option<Value<'a>>,
    pub decoder: Option<Decoder<'a>>,
}

/// A function that computes a component from a block of memory.
#[derive(Clone, Copy)]
pub(super) struct Decoder<'a> {
    function: Callback<'a>,
    /// The address of the first block.
    start: Value<'a>,
    block_bytes: u32,
    /// Its two arrays of coordinates.
    arrays: [Pointer<'a>; 2],
}

/// Where a component lies in a tensor of blocks.
#[derive(Default)]
pub(super) struct InBlocks<'a> {
    /// For each dimension, the block and the position in it.
    pub coordinates: Vec<[Value<'a>; 2]>,
    /// Their sum is the block's index.
    pub terms: Vec<Value<'a>>,
}

/// The operands that only loads and stores of tensors have.
pub(super) struct Tensor<'a> {
    pub layout: Layout<'a>,
    pub view: View<'a>,
    /// What a load gives where it is clipped.
    pub old: Option<Value<'a>>,
}

impl Tensor<'_> {
    /// For a store, all modes but the undefined one drop what lies outside.
    pub fn clamp(&self) -> TensorClampMode {
        match self.layout.clamp {
            mode if self.old.is_some() || mode == TensorClampMode::Undefined => mode,
            _ => TensorClampMode::Constant,
        }
    }
}

impl<'a> Translator<'a> {
    pub(super) fn load_tensor(&mut self, inst: Instruction<'a>, ty: Ty<'a>) -> Result<Value<'a>> {
        let old = self.operand(inst.word(1)?)?.expect(ty)?.value()?;
        let (mut transfer, tensor) = self.tensor_operands(inst, ty, Some(old))?;
        if let (None, Some(is_column_major)) = (tensor.view.clip, tensor.is_column_major()) {
            transfer.spread = spread_for_load(ty, &transfer, is_column_major)?;
        }
        let value = self.transfer_tensor(&transfer, &tensor)?[0];
        Ok(Tiled { spread: transfer.spread, value }.deal(self.b, spread_of(ty)?))
    }

    pub(in crate::reader) fn store_tensor(&mut self, inst: Instruction<'a>) -> Result<()> {
        let matrix = self.operand(inst.word(1)?)?;
        let (transfer, tensor) = self.tensor_operands(inst, matrix.ty, None)?;
        ensure!(transfer.decoder.is_none(), "a store cannot decode");
        self.transfer_tensor(&Transfer { stored: Some(matrix.value()?), ..transfer }, &tensor)?;
        Ok(())
    }

    /// A load or store with a stride in bytes, as `SPV_KHR_cooperative_matrix` has them.
    pub(in crate::reader) fn transfer_tiled(
        &self,
        ty: Ty<'a>,
        (pointer, stride, is_column_major): (Pointer<'a>, Value<'a>, bool),
        stored: Option<Value<'a>>,
    ) -> Result<Option<Value<'a>>> {
        let (component, own) = (ty.numeric()?.scalar(), spread_of(ty)?);
        let mut transfer = Transfer { pointer, component, spread: own, stored, decoder: None };
        if stored.is_none() {
            transfer.spread = spread_for_load(ty, &transfer, is_column_major)?;
        }
        let loaded = self.transfer_strided(&transfer, stride, is_column_major)?;
        Ok(loaded.map(|value| Tiled { spread: transfer.spread, value }.deal(self.b, own)))
    }

    /// Gives what a load loads. Nearly always, the choice between the ways folds later.
    fn transfer_tensor(
        &self,
        transfer: &Transfer<'a>,
        tensor: &Tensor<'a>,
    ) -> Result<Vec<Value<'a>>> {
        let scattered = || self.transfer_scattered(transfer, tensor);
        match self.lies_in_lines(transfer, tensor) {
            Some(lines) => {
                let in_lines = || self.transfer_slice(transfer, tensor, &lines);
                self.either(lines.applies, in_lines, scattered)
            }
            None => Ok(Vec::from_iter(scattered()?)),
        }
    }

    fn tensor_operands(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
        old: Option<Value<'a>>,
    ) -> Result<(Transfer<'a>, Tensor<'a>)> {
        let (spread, component) = (spread_of(ty)?, ty.numeric()?.scalar());
        let pointer = self.matrix_pointer(ty, inst.word(0)?, inst.skip(3))?;
        let rest = crate::reader::memory::after_memory_operands(inst.skip(3))?;
        let given = TensorAddressingOperands::from_bits(rest.word(0)?);
        let given = given.ok_or_else(|| invalid!("a tensor operand is unknown"))?;
        let has_view = given.contains(TensorAddressingOperands::TENSOR_VIEW);
        let layout = self.tensor_layout(inst.word(2)?)?;
        let view = self.tensor_view(has_view.then(|| rest.word(1)).transpose()?, &layout)?;
        ensure!(rest.operands.len() == 1 + given.iter().count(), "a tensor operand is missing");
        let decoder = match given.contains(TensorAddressingOperands::DECODE_FUNC) {
            true => {
                Some(self.decoder(rest.word(1 + usize::from(has_view))?, ty, &pointer, &layout)?)
            }
            false => None,
        };
        let transfer = Transfer { pointer, component, spread, stored: None, decoder };
        Ok((transfer, Tensor { layout, view, old }))
    }

    fn decoder(
        &mut self,
        id: Id,
        ty: Ty<'a>,
        pointer: &Pointer<'a>,
        layout: &Layout<'a>,
    ) -> Result<Decoder<'a>> {
        let b = self.b;
        let function = self.callback(id, ty.part_count() + 1, ty.part(0)?)?;
        let are_coordinates = |ty: Ty<'a>| {
            let is_word = |element: Ty<'a>| element.llvm == Some(b.i32());
            matches!(ty.kind, Kind::Array(it, n) if is_word(it) && n as usize == layout.sizes.len())
        };
        let (block, arrays) = match *function.parameters() {
            [to_block, first, second] if are_coordinates(first) && are_coordinates(second) => {
                (to_block.kind, [self.temporary(first)?, self.temporary(second)?])
            }
            _ => {
                return Err(invalid!("the decode function does not take the tensor's coordinates"));
            }
        };
        let Kind::Pointer(StorageClass::PhysicalStorageBuffer, block) = block else {
            return Err(invalid!("the decode function does not take a physical pointer"));
        };
        let base = match pointer.base {
            Base::Address(address) => address,
            Base::Descriptor(handle) => {
                handle.field(b, b.i64(), std::mem::offset_of!(BufferDescriptor, address))
            }
            _ => return Err(invalid!("only what lies in a buffer can be decoded")),
        };
        let start = b.add(base, b.zext(self.offset(pointer), b.i64()));
        Ok(Decoder { function, start, block_bytes: self.explicit_size(self.ty(block)?)?, arrays })
    }

    pub(super) fn decode(&self, decoder: &Decoder<'a>, place: &InBlocks<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let bytes = |&term| b.mul(b.zext(term, b.i64()), b.u64(decoder.block_bytes.into()));
        let address = place.terms.iter().map(bytes).fold(decoder.start, |sum, it| b.add(sum, it));
        for (dimension, coordinates) in (0..).zip(&place.coordinates) {
            for (array, &coordinate) in decoder.arrays.iter().zip(coordinates) {
                self.write_value(&array.plus(4 * dimension), coordinate)?;
            }
        }
        let [blocks, within] = decoder.arrays.map(|array| self.private_base(&array));
        decoder.function.call(b, &[address, blocks, within])
    }

    /// The component that stands for all outside a tensor.
    pub(super) fn outside(&self, layout: &Layout<'a>, component: Type<'a>) -> Value<'a> {
        self.b.bitcast(self.b.resize(layout.outside, component.as_int(), false), component)
    }

    /// `pointer` plus `index` times `bytes`, where the index has no sign.
    pub(super) fn indexed(
        &self,
        pointer: Pointer<'a>,
        index: Value<'a>,
        bytes: u32,
    ) -> Pointer<'a> {
        self.advance(pointer, self.b.zext(index, self.offset_type(&pointer)), self.b.u32(bytes))
    }

    /// An if-else whose arms give a value each, or neither does.
    pub(super) fn either(
        &self,
        condition: Value<'a>,
        yes: impl FnOnce() -> Result<Option<Value<'a>>>,
        no: impl FnOnce() -> Result<Option<Value<'a>>>,
    ) -> Result<Vec<Value<'a>>> {
        let (mut first, mut second) = (Ok(None), Ok(None));
        let keep = |kept: &mut Result<Option<Value<'a>>>, outcome| {
            *kept = outcome;
            kept.iter().flatten().copied().collect()
        };
        let values =
            self.b.if_else(condition, || keep(&mut first, yes()), || keep(&mut second, no()));
        first.and(second).map(|_| values)
    }
}

/// A factor goes through workgroup memory anyway, so it is loaded as memory likes. But decoding
/// reads too little at once to gain from that, and a subgroup multiplies its own rows of A in place.
fn spread_for_load(ty: Ty<'_>, transfer: &Transfer<'_>, is_column_major: bool) -> Result<Spread> {
    let (own, role) = (spread_of(ty)?, crate::reader::cooperative::shape_of(ty)?.role);
    let stays = match role {
        MatrixRole::A => transfer.decoder.is_some() && own.grid().0[1] == 1,
        MatrixRole::B => false,
        MatrixRole::Accumulator => true,
    };
    let longest = WIDEST_BYTES / transfer.component.bytes();
    Ok(if stays || own.subgroups == 1 { own } else { own.in_runs(is_column_major, longest) })
}
