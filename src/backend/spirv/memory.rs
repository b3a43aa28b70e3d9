//! The variables that stand for each memory, and pointers into them.
//!
//! A memory is one array, indexed by byte offset. Storage buffers have an aliased view for each
//! kind of scalar that is accessed. The other memories are arrays of 32-bit words; workgroup memory
//! gets views too, but only when words will not do, since views need an extension there.

use super::scalar::{Kind, Scalar, U32, operands};
use super::writer::{Writer, ids};
use crate::ir::{Function, Opcode, Space, Value};
use crate::model::{Reflection, Resource, ResourceKind};
use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, Op, StorageClass, Word};

/// The size of a uniform buffer whose block does not say.
const UNIFORM_BYTES: u32 = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory {
    /// A buffer, by its index in the reflection.
    Buffer(usize),
    PushConstants,
    Space(Space),
}

/// Which descriptor of a binding.
#[derive(Clone, Copy)]
pub struct Element {
    pub index: Scalar,
    /// Whether it may differ between invocations.
    pub varies: bool,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub memory: Memory,
    pub element: Option<Element>,
    pub offset: Scalar,
}

pub struct Memories<'w, 'c> {
    w: &'w Writer,
    pub reflection: &'w Reflection,
    /// Where each global and `alloca` lies in its space.
    offsets: FxHashMap<Value<'c>, u32>,
    sizes: FxHashMap<Space, u32>,
    constants: Vec<u8>,
    workgroup_views: bool,
    /// Each variable, and the type of its contents.
    variables: FxHashMap<(Memory, Kind), (Word, Word)>,
}

impl<'w, 'c> Memories<'w, 'c> {
    pub fn new(w: &'w Writer, function: Function<'c>, reflection: &'w Reflection) -> Self {
        let (module, instructions) = (function.module(), function.instructions());
        let workgroup_views = instructions.iter().any(|&access| needs_workgroup_view(access));
        let (offsets, sizes, constants, variables) = Default::default();
        let mut memories =
            Self { w, reflection, offsets, sizes, constants, workgroup_views, variables };
        // A device loads the lines of a matrix 16 bytes at a time.
        let least_alignment = if function.has_matrices() { 16 } else { 4 };
        for object in module.globals().into_iter().chain(instructions) {
            let (Some(ty), Some(space)) = (object.allocated_type(), object.ty().space()) else {
                continue;
            };
            let end = memories.sizes.entry(space).or_default();
            let offset = end.next_multiple_of(object.alignment().max(least_alignment));
            *end = offset + module.size_of(ty) as u32;
            memories.offsets.insert(object, offset);
            if space == Space::CONSTANT {
                memories.constants.resize(offset as usize, 0);
                memories
                    .constants
                    .extend(object.initializer().and_then(Value::as_bytes).unwrap_or_default());
            }
        }
        memories
    }

    /// The bytes of workgroup memory and of private memory.
    pub fn sizes(&self) -> (u32, u32) {
        (self.size(Memory::Space(Space::WORKGROUP)), self.size(Memory::Space(Space::PRIVATE)))
    }

    pub fn offset_of(&self, object: Value<'c>) -> Option<u64> {
        self.offsets.get(&object).map(|&offset| offset.into())
    }

    fn size(&self, memory: Memory) -> u32 {
        match memory {
            Memory::Buffer(index) => match &self.reflection.resources[index].block {
                // A last member of no size may be a runtime array.
                Some(block) if block.members.last().is_some_and(|last| last.size > 0) => block.size,
                _ => UNIFORM_BYTES,
            },
            Memory::PushConstants => {
                self.reflection.push_constants.as_ref().map_or(0, |block| block.size)
            }
            Memory::Space(space) => self.sizes.get(&space).copied().unwrap_or(0),
        }
    }

    pub fn class(&self, memory: Memory) -> StorageClass {
        match memory {
            Memory::Buffer(index) => match self.reflection.resources[index].kind {
                ResourceKind::UniformBuffer => StorageClass::Uniform,
                _ => StorageClass::StorageBuffer,
            },
            Memory::PushConstants => StorageClass::PushConstant,
            Memory::Space(Space::GLOBAL) => StorageClass::PhysicalStorageBuffer,
            Memory::Space(Space::WORKGROUP) => StorageClass::Workgroup,
            Memory::Space(Space::CONSTANT) => StorageClass::Private,
            Memory::Space(_) => StorageClass::Function,
        }
    }

    /// Whether the memory can be accessed as any kind of scalar, and not only as words.
    pub fn has_views(&self, memory: Memory) -> bool {
        match self.class(memory) {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => true,
            StorageClass::Workgroup => self.workgroup_views,
            _ => false,
        }
    }

    /// The type that a scalar has in memory, where narrow integers take their own size.
    pub fn stored_type(&self, memory: Memory, kind: Kind) -> Word {
        let workgroup = self.class(memory) == StorageClass::Workgroup;
        match (kind.bits(), workgroup) {
            (8, false) => self.w.require(Capability::StorageBuffer8BitAccess),
            (16, false) => self.w.require(Capability::StorageBuffer16BitAccess),
            (8, true) => self.w.require(Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
            (16, true) => self.w.require(Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            _ => {}
        }
        match kind {
            Kind::Int(bits) => self.w.integer_type(bits, false),
            _ => self.w.ty(kind),
        }
    }

    /// A pointer to the scalar of `kind` that holds the byte at `place`.
    pub fn pointer(&mut self, place: Site, kind: Kind) -> Word {
        let (w, class) = (self.w, self.class(place.memory));
        let pointer_type = w.pointer_type(class, self.stored_type(place.memory, kind));
        if class == StorageClass::PhysicalStorageBuffer {
            w.require(Capability::PhysicalStorageBufferAddresses);
            return w.compute(Op::ConvertUToPtr, pointer_type, ids(&[place.offset.id]));
        }
        let index =
            w.with_constant(Op::ShiftRightLogical, place.offset, (kind.bits() / 8).ilog2().into());
        let mut path = Vec::from_iter(self.is_block(place.memory).then(|| w.u32(0)));
        match class {
            StorageClass::Uniform => {
                path.extend([
                    w.with_constant(Op::ShiftRightLogical, index, 2),
                    w.with_constant(Op::BitwiseAnd, index, 3),
                ]);
            }
            _ => path.push(index),
        }
        let (variable, _) = self.variable(place.memory, kind);
        match (place.memory, place.element) {
            (Memory::Buffer(index), Some(element)) => {
                self.descriptor_chain(index, pointer_type, variable, element, &path)
            }
            _ => access_chain(w, pointer_type, variable, &path),
        }
    }

    /// The bytes that are bound to a storage buffer.
    pub fn range(&mut self, resource: usize, element: Element) -> Scalar {
        let (w, memory, byte) = (self.w, Memory::Buffer(resource), Kind::Int(8));
        let (variable, contents) = self.variable(memory, byte);
        let pointer_type = w.pointer_type(StorageClass::StorageBuffer, contents);
        let block = self.descriptor_chain(resource, pointer_type, variable, element, &[]);
        Scalar {
            id: w.compute(Op::ArrayLength, w.ty(U32), [ids(&[block]), vec![0_u32.into()]].concat()),
            kind: U32,
        }
    }

    fn is_array(&self, resource: usize) -> bool {
        self.reflection.resources[resource].count != Some(1)
    }

    /// An access chain that starts at a descriptor variable.
    pub fn descriptor_chain(
        &self,
        resource: usize,
        ty: Word,
        variable: Word,
        element: Element,
        path: &[Scalar],
    ) -> Word {
        let index = self.is_array(resource).then_some(element.index);
        let path = [index.as_slice(), path].concat();
        let pointer =
            if path.is_empty() { variable } else { access_chain(self.w, ty, variable, &path) };
        self.mark_varying(resource, element, pointer)
    }

    /// Tells the driver if what `id` refers to can differ between invocations.
    pub fn mark_varying(&self, resource: usize, element: Element, id: Word) -> Word {
        if element.varies && self.is_array(resource) {
            self.w.require(Capability::ShaderNonUniform);
            self.w.require(match self.attachment_index(resource) {
                Some(_) => Capability::InputAttachmentArrayNonUniformIndexing,
                None => varying_index_capability(self.reflection.resources[resource].kind),
            });
            self.w.decorate(id, Decoration::NonUniform, None);
        }
        id
    }

    /// Declares a variable at the binding of a resource, with descriptors of type `ty`.
    pub fn bind(&self, resource: usize, class: StorageClass, ty: Word) -> Word {
        let (w, &Resource { set, binding, count, kind, qualifiers, .. }) =
            (self.w, &self.reflection.resources[resource]);
        if count.is_none() {
            w.require(Capability::RuntimeDescriptorArray);
        }
        let variable = w.variable(
            class,
            if self.is_array(resource) { w.array_type(ty, count) } else { ty },
            None,
        );
        w.decorate(variable, Decoration::DescriptorSet, Some(set.into()));
        w.decorate(variable, Decoration::Binding, Some(binding.into()));
        if let Some(index) = self.attachment_index(resource) {
            w.decorate(variable, Decoration::InputAttachmentIndex, Some(index.into()));
        }
        // Stores are an optional feature of graphics stages.
        let is_storage = matches!(
            kind,
            ResourceKind::StorageBuffer
                | ResourceKind::StorageImage
                | ResourceKind::StorageTexelBuffer
        );
        if is_storage && qualifiers.read_only && self.reflection.graphics.is_some() {
            w.decorate(variable, Decoration::NonWritable, None);
        }
        variable
    }

    /// The `InputAttachmentIndex` of a resource that has one.
    pub fn attachment_index(&self, resource: usize) -> Option<u32> {
        let mut attachments = self.reflection.graphics.as_ref()?.input_attachments.iter();
        attachments.find(|&&(own, _)| own as usize == resource).map(|&(_, index)| index)
    }

    fn is_block(&self, memory: Memory) -> bool {
        !matches!(memory, Memory::Space(_)) || self.has_views(memory)
    }

    fn variable(&mut self, memory: Memory, kind: Kind) -> (Word, Word) {
        if let Some(&variable) = self.variables.get(&(memory, kind)) {
            return variable;
        }
        let (w, class, ty) = (self.w, self.class(memory), self.contents(memory, kind));
        let variable = match memory {
            Memory::Buffer(resource) => self.bind(resource, class, ty),
            Memory::Space(Space::CONSTANT) => w.variable(class, ty, Some(self.constant_table(ty))),
            _ => w.variable(class, ty, None),
        };
        if self.has_views(memory) {
            w.decorate(variable, Decoration::Aliased, None);
        }
        self.variables.insert((memory, kind), (variable, ty));
        (variable, ty)
    }

    /// The type of a memory when it is seen as scalars of `kind`.
    fn contents(&self, memory: Memory, kind: Kind) -> Word {
        let (w, class) = (self.w, self.class(memory));
        // The arrays of a uniform buffer have a stride of 16 bytes.
        let lanes = if class == StorageClass::Uniform { 4 } else { 1 };
        let stride = lanes * kind.bits() / 8;
        let length = (class != StorageClass::StorageBuffer)
            .then(|| self.size(memory).div_ceil(stride).max(1));
        let array =
            w.array_type(w.vector_type(self.stored_type(memory, kind), lanes as usize), length);
        if !self.is_block(memory) {
            return array;
        }
        if class == StorageClass::Workgroup {
            w.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
        }
        w.decorate(array, Decoration::ArrayStride, Some(stride.into()));
        w.block_type(array)
    }

    fn constant_table(&self, ty: Word) -> Word {
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&self.constants);
        words.resize(words.len().max(1), 0);
        let words: Vec<_> = words.into_iter().map(|word| self.w.u32(word).id).collect();
        self.w.declare_distinct(Op::ConstantComposite, Some(ty), ids(&words))
    }
}

fn access_chain(w: &Writer, pointer_type: Word, base: Word, path: &[Scalar]) -> Word {
    w.compute(Op::AccessChain, pointer_type, [ids(&[base]), operands(path)].concat())
}

/// Whether an instruction writes workgroup memory in a way that whole words cannot express.
fn needs_workgroup_view(access: Value<'_>) -> bool {
    if access.address().and_then(|address| address.ty().space()) != Some(Space::WORKGROUP) {
        return false;
    }
    match access.opcode() {
        Some(Opcode::Store) => {
            access.alignment() < 4 || !access.operand(0).ty().bits().is_multiple_of(32)
        }
        Some(Opcode::Load) => false,
        _ => Kind::of(access.operand(1).ty()) != U32,
    }
}

fn varying_index_capability(kind: ResourceKind) -> Capability {
    match kind {
        ResourceKind::UniformBuffer => Capability::UniformBufferArrayNonUniformIndexing,
        ResourceKind::StorageBuffer => Capability::StorageBufferArrayNonUniformIndexing,
        ResourceKind::StorageImage => Capability::StorageImageArrayNonUniformIndexing,
        ResourceKind::UniformTexelBuffer => Capability::UniformTexelBufferArrayNonUniformIndexing,
        ResourceKind::StorageTexelBuffer => Capability::StorageTexelBufferArrayNonUniformIndexing,
        _ => Capability::SampledImageArrayNonUniformIndexing,
    }
}
