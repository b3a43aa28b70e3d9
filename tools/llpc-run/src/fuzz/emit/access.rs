//! Loads, stores and atomics, through variables and addresses.

use super::Writer;
use super::resources::storage_class;
use crate::fuzz::program::{ADDRESS, Access, Class, PUSH_CONSTANTS, Path, Route, Type};
use spirv::{MemoryAccess, Op, Scope, StorageClass, Word};

/// Buffers start at a multiple of this.
const BUFFER_ALIGNMENT: usize = 16;

#[derive(Clone, Copy)]
pub struct Pointer {
    pub id: Word,
    pub target: Word,
    /// Accesses through a physical pointer must state it.
    alignment: Option<Word>,
}

impl Pointer {
    pub fn memory_operands(self) -> Vec<Word> {
        self.alignment.map_or(Vec::new(), |bytes| vec![MemoryAccess::ALIGNED.bits(), bytes])
    }
}

impl Writer<'_> {
    fn chain(&mut self, class: StorageClass, target: Word, operands: &[&[Word]]) -> Word {
        let pointer = self.module.pointer(class, target);
        self.result(Op::AccessChain, pointer, &operands.concat())
    }

    fn local_array(&mut self, path: Path) -> Word {
        if !self.local_arrays.contains_key(&path) {
            let ty = self.module.view_type(self.program, path);
            let (ty, id) = (self.module.pointer(StorageClass::Function, ty), self.module.id());
            self.declarations.push(Op::Variable, &[&[ty, id, StorageClass::Function as Word]]);
            self.local_arrays.insert(path, id);
        }
        self.local_arrays[&path]
    }

    fn pushed_address(&mut self, path: Path) -> Word {
        let slot = self.program.addressed().take_while(|&other| other != path).count();
        let block = self.module.resource(self.program, Path { memory: PUSH_CONSTANTS, view: 0 });
        let (ty, member) =
            (self.module.address_type(self.program, path), self.module.word(1 + slot as Word));
        let pointer = self.chain(StorageClass::PushConstant, ty, &[&[block, member]]);
        self.result(Op::Load, ty, &[pointer])
    }

    /// A pointer to the `target` at `steps` from a memory's array. Its offset in the element is a
    /// multiple of `offset`.
    fn pointer(&mut self, path: Path, target: Word, steps: &[Word], offset: usize) -> Pointer {
        let (memory, route) = (&self.program.memories[path.memory], self.program.view(path).route);
        let (class, first) = (storage_class(memory.class, route), self.module.word(0));
        let base = match memory.class {
            _ if route.is_physical() => self.pushed_address(path),
            Class::Local(_) => self.local_array(path),
            _ => self.module.resource(self.program, path),
        };
        let id = if route == Route::Address {
            let index = self.value(Op::UConvert, ADDRESS, &steps[..1]);
            let stride = self.module.constant(ADDRESS, memory.stride as u64);
            let bytes = self.value(Op::IMul, ADDRESS, &[index, stride]);
            let address = self.value(Op::IAdd, ADDRESS, &[base, bytes]);
            let element = self.module.element_type(self.program, path.memory);
            let ty = self.module.pointer(class, element);
            let element = self.result(Op::ConvertUToPtr, ty, &[address]);
            self.chain(class, target, &[&[element], &steps[1..]])
        } else {
            self.chain(class, target, &[&[base, first], steps])
        };
        let alignment = 1 << (offset | memory.stride | BUFFER_ALIGNMENT).trailing_zeros();
        Pointer { id, target, alignment: route.is_physical().then_some(alignment) }
    }

    pub(super) fn element_pointer(&mut self, path: Path, index: Word) -> Pointer {
        let element = self.module.element_type(self.program, path.memory);
        self.pointer(path, element, &[index], 0)
    }

    /// The number of an access's field, unless the elements are no structs.
    fn member(&self, access: Access) -> Option<Word> {
        (self.program.memories[access.path.memory].fields.len() > 1).then_some(access.field as Word)
    }

    /// A pointer to a field, or with more `indices` than the element's, to a part of it.
    fn part_pointer(&mut self, access: Access, target: Word, indices: &[Word]) -> Pointer {
        let field = self.program.field(access);
        let member = self.member(access).map(|field| self.module.word(field));
        let steps = [&indices[..1], member.as_slice(), &indices[1..]].concat();
        let is_whole = indices.len() == 1 && field.matrix.is_none();
        let offset = if is_whole { field.offset } else { field.ty.map_or(1, Type::component_size) };
        self.pointer(access.path, target, &steps, offset)
    }

    pub(super) fn field_pointer(&mut self, access: Access, index: Word) -> Pointer {
        let target = self.module.field_type(self.program.field(access));
        self.part_pointer(access, target, &[index])
    }

    pub(super) fn load_at(&mut self, pointer: Pointer) -> Word {
        let operands = [vec![pointer.id], pointer.memory_operands()].concat();
        self.result(Op::Load, pointer.target, &operands)
    }

    pub(super) fn store_at(&mut self, pointer: Pointer, value: Word) {
        self.push(Op::Store, &[vec![pointer.id, value], pointer.memory_operands()].concat());
    }

    pub(super) fn load(&mut self, access: Access, ty: Type, indices: &[Word]) -> Word {
        if let Some(texel) = self.texel(access.path, indices[0]) {
            return self.read_texel(texel);
        }
        let target = self.module.type_of(ty);
        let pointer = self.part_pointer(access, target, indices);
        self.load_at(pointer)
    }

    pub(super) fn load_whole(&mut self, access: Access, ty: Type, index: Word) -> Word {
        let Some(member) = self.member(access) else { return self.load(access, ty, &[index]) };
        let pointer = self.element_pointer(access.path, index);
        let whole = self.load_at(pointer);
        self.value(Op::CompositeExtract, ty, &[whole, member])
    }

    pub(super) fn store(&mut self, access: Access, ty: Type, value: Word, indices: &[Word]) {
        if let Some(texel) = self.texel(access.path, indices[0]) {
            return self.write_texel(texel, value);
        }
        let target = self.module.type_of(ty);
        let pointer = self.part_pointer(access, target, indices);
        self.store_at(pointer, value);
    }

    /// The pointer and the scope that an atomic starts with.
    pub(super) fn atomic_place(&mut self, access: Access, index: Word) -> [Word; 2] {
        let pointer = match self.texel(access.path, index) {
            Some(texel) => self.texel_pointer(texel),
            None => self.field_pointer(access, index).id,
        };
        [pointer, self.module.word(Scope::Device as Word)]
    }

    pub(super) fn atomic(&mut self, access: Access, op: Op, ty: Type, ids: [Word; 2]) -> Word {
        let [value, index] = ids;
        let ([pointer, scope], relaxed) = (self.atomic_place(access, index), self.module.word(0));
        self.value(op, ty, &[pointer, scope, relaxed, value])
    }
}
