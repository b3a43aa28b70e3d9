//! Declares a program's memories: their types, and a variable for each view.

use super::module::Module;
use crate::fuzz::program::{
    ADDRESS, Class, Field, Image, Memory, PUSH_CONSTANTS, Path, Program, Route, Usage, View,
};
use spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass, Word};

pub fn storage_class(class: Class, route: Route) -> StorageClass {
    match class {
        _ if route.is_physical() => StorageClass::PhysicalStorageBuffer,
        _ if route.is_image() => StorageClass::UniformConstant,
        Class::PushConstants => StorageClass::PushConstant,
        Class::Uniform => StorageClass::Uniform,
        Class::Input | Class::Output { .. } => StorageClass::StorageBuffer,
        Class::Workgroup => StorageClass::Workgroup,
        Class::Private => StorageClass::Private,
        Class::Local(_) => StorageClass::Function,
    }
}

/// What a view promises about its accesses.
fn promises(class: Class, view: View) -> impl Iterator<Item = Decoration> {
    let is_declared = view.is_declared && !matches!(view.route, Route::Fetch | Route::Sample);
    let promises = [
        (class == Class::Output { coherent: true }, Decoration::Coherent),
        (is_declared && view.usage == Usage::Read, Decoration::NonWritable),
        (is_declared && view.usage == Usage::Write, Decoration::NonReadable),
    ];
    promises.into_iter().filter_map(|(holds, decoration)| holds.then_some(decoration))
}

impl Module {
    pub fn field_type(&mut self, field: Field) -> Word {
        let Some(ty) = field.ty else { return self.declare(Op::TypeStruct, None, &[]) };
        let column = self.type_of(ty);
        match field.matrix {
            Some(matrix) => self.intern(Op::TypeMatrix, None, &[column, matrix.columns as Word]),
            None => column,
        }
    }

    /// The struct of a memory's fields, with no layout.
    pub fn plain_struct(&mut self, memory: &Memory) -> Word {
        let members: Vec<_> = memory.fields.iter().map(|&field| self.field_type(field)).collect();
        self.intern(Op::TypeStruct, None, &members)
    }

    pub fn element_type(&mut self, program: &Program, index: usize) -> Word {
        if !self.element_types.contains_key(&index) {
            let memory = &program.memories[index];
            let id = match memory.fields[..] {
                [only] => self.field_type(only),
                _ if memory.class.is_external() => self.laid_out_struct(&memory.fields),
                _ => self.plain_struct(memory),
            };
            self.element_types.insert(index, id);
        }
        self.element_types[&index]
    }

    fn laid_out_struct(&mut self, fields: &[Field]) -> Word {
        let members: Vec<_> = fields.iter().map(|&field| self.field_type(field)).collect();
        let id = self.declare(Op::TypeStruct, None, &members);
        for (member, field) in (0..).zip(fields) {
            self.decorate_member(id, member, Decoration::Offset, &[field.offset as Word]);
            let Some(matrix) = field.matrix else { continue };
            let order =
                if matrix.is_row_major { Decoration::RowMajor } else { Decoration::ColMajor };
            self.decorate_member(id, member, order, &[]);
            self.decorate_member(id, member, Decoration::MatrixStride, &[matrix.stride as Word]);
        }
        id
    }

    /// The type that a view's variable holds, or that its pointer points to.
    pub fn view_type(&mut self, program: &Program, path: Path) -> Word {
        if !self.view_types.contains_key(&path) {
            let (route, image) = (program.view(path).route, program.memories[path.memory].image);
            let id = match image.filter(|_| route.is_image()) {
                Some(image) => self.image_type(image, route),
                None => self.block_type(program, path),
            };
            self.view_types.insert(path, id);
        }
        self.view_types[&path]
    }

    /// A struct whose first member is the array. Push constants also hold the addresses.
    fn block_type(&mut self, program: &Program, path: Path) -> Word {
        let Memory { class, length, stride, .. } = program.memories[path.memory];
        let element = self.element_type(program, path.memory);
        let array = if class.is_storage_buffer() {
            self.declare(Op::TypeRuntimeArray, None, &[element])
        } else {
            let length = self.word(length as Word);
            self.declare(Op::TypeArray, None, &[element, length])
        };
        let addressed = program.addressed().filter(|_| path.memory == PUSH_CONSTANTS);
        let addresses: Vec<_> = addressed.map(|path| self.address_type(program, path)).collect();
        let block = self.declare(Op::TypeStruct, None, &[&[array], &addresses[..]].concat());
        if class.is_external() {
            self.decorate(array, Decoration::ArrayStride, &[stride as Word]);
            self.decorate(block, Decoration::Block, &[]);
            let count = addresses.len() as Word;
            for (member, slot) in (0..).zip([count].into_iter().chain(0..count)) {
                self.decorate_member(block, member, Decoration::Offset, &[8 * slot]);
            }
        }
        for promise in promises(class, program.view(path)) {
            self.decorate_member(block, 0, promise, &[]);
        }
        block
    }

    /// The type of the push constant that leads to a memory.
    pub fn address_type(&mut self, program: &Program, path: Path) -> Word {
        self.capabilities.insert(Capability::PhysicalStorageBufferAddresses);
        if program.view(path).route == Route::Address {
            return self.type_of(ADDRESS);
        }
        let block = self.view_type(program, path);
        self.pointer(StorageClass::PhysicalStorageBuffer, block)
    }

    fn image_type(&mut self, Image { dimensions, format }: Image, route: Route) -> Word {
        let is_storage = route == Route::Texels;
        self.capabilities.extend(match (dimensions, is_storage) {
            (Dim::Dim1D, true) => Some(Capability::Image1D),
            (Dim::Dim1D, false) => Some(Capability::Sampled1D),
            (Dim::DimBuffer, true) => Some(Capability::ImageBuffer),
            (Dim::DimBuffer, false) => Some(Capability::SampledBuffer),
            _ => None,
        });
        let component = self.type_of(format.ty.with_bits(32).with_length(1));
        let (usage, format) =
            if is_storage { (2, format.in_shader) } else { (1, ImageFormat::Unknown) };
        let operands = [component, dimensions as Word, 0, 0, 0, usage, format as Word];
        let image = self.intern(Op::TypeImage, None, &operands);
        match route {
            Route::Sample => self.intern(Op::TypeSampledImage, None, &[image]),
            _ => image,
        }
    }

    /// The global variable of a view.
    pub fn resource(&mut self, program: &Program, path: Path) -> Word {
        if !self.resources.contains_key(&path) {
            let (class, view) = (program.memories[path.memory].class, program.view(path));
            let ty = self.view_type(program, path);
            let variable = self.variable(storage_class(class, view.route), ty);
            if class.is_external() && class != Class::PushConstants {
                self.decorate(variable, Decoration::DescriptorSet, &[0]);
                self.decorate(variable, Decoration::Binding, &[path.binding()]);
            }
            for promise in promises(class, view).filter(|_| view.route.is_image()) {
                self.decorate(variable, promise, &[]);
            }
            self.resources.insert(path, variable);
        }
        self.resources[&path]
    }
}
