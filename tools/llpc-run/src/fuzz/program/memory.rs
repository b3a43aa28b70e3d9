//! A program's arrays: how they lie in memory, and by which ways the shader reaches them.

use super::{Scalar, Type};
use spirv::{Dim, ImageFormat};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    PushConstants,
    Uniform,
    /// A storage buffer or an image that is only read.
    Input,
    /// One that may be written. Barriers make writes visible only if it is coherent.
    Output {
        coherent: bool,
    },
    Workgroup,
    /// Starts as zero.
    Private,
    /// A variable of this function. Each call must write an element before it reads it.
    Local(usize),
}

impl Class {
    pub fn is_storage_buffer(self) -> bool {
        matches!(self, Self::Input | Self::Output { .. })
    }

    /// Whether each invocation has a copy.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Private | Self::Local(_))
    }

    /// Whether the host supplies the bytes.
    pub fn is_external(self) -> bool {
        self != Self::Workgroup && !self.is_private()
    }
}

/// An array. Its elements are structs, unless there is only one field.
#[derive(Debug, Clone)]
pub struct Memory {
    pub class: Class,
    pub fields: Vec<Field>,
    pub stride: usize,
    pub length: usize,
    pub contents: Contents,
    /// The first allows all that the class does. Any others are aliases.
    pub views: Vec<View>,
    /// Set if the elements are texels. The length is then a multiple of 16.
    pub image: Option<Image>,
}

#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// The type of a matrix's columns. `None` is a struct with no members.
    pub ty: Option<Type>,
    pub offset: usize,
    pub matrix: Option<Matrix>,
}

impl Field {
    pub fn columns(self) -> usize {
        self.matrix.map_or(1, |matrix| matrix.columns)
    }

    /// Where a column starts in its element, and the bytes from one component to the next.
    pub fn column(self, column: usize) -> (usize, usize) {
        let size = self.ty.map_or(0, Type::component_size);
        match self.matrix {
            None => (self.offset, size),
            Some(Matrix { is_row_major: true, stride, .. }) => {
                (self.offset + column * size, stride)
            }
            Some(Matrix { stride, .. }) => (self.offset + column * stride, size),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Matrix {
    pub columns: usize,
    pub stride: usize,
    pub is_row_major: bool,
}

/// The words that external memory starts with.
#[derive(Debug, Clone)]
pub enum Contents {
    Listed(Vec<u32>),
    Series { first: u32, step: u32 },
}

/// One variable or address that leads to a memory. No result depends on which is taken.
#[derive(Debug, Clone, Copy)]
pub struct View {
    pub route: Route,
    pub usage: Usage,
    /// Whether `NonWritable` or `NonReadable` tells the compiler of the usage.
    pub is_declared: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Variable,
    /// A pointer among the push constants.
    Pointer,
    /// A 64-bit integer among the push constants, to which the shader adds offsets.
    Address,
    /// A storage image or a storage texel buffer.
    Texels,
    /// A sampled image or a uniform texel buffer.
    Fetch,
    /// An image with a sampler that repeats it and takes the nearest texel.
    Sample,
}

impl Route {
    pub fn is_physical(self) -> bool {
        matches!(self, Self::Pointer | Self::Address)
    }

    pub fn is_image(self) -> bool {
        matches!(self, Self::Texels | Self::Fetch | Self::Sample)
    }
}

/// An image or a texel buffer, whose texels are numbered row by row.
#[derive(Debug, Clone, Copy)]
pub struct Image {
    pub dimensions: Dim,
    pub format: Format,
}

impl Image {
    /// The size along each axis that it has.
    pub fn extent(self, texels: usize) -> Vec<u32> {
        let texels = texels as u32;
        match self.dimensions {
            Dim::Dim2D => vec![8, texels / 8],
            Dim::Dim3D => vec![4, 4, texels / 16],
            _ => vec![texels],
        }
    }
}

/// A format whose texels lie in memory as `ty` does.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    pub in_shader: ImageFormat,
    pub ty: Type,
}

impl Format {
    /// The one that has atomics.
    pub const WORD: Self = Self::new("R32_UINT", ImageFormat::R32ui, Scalar::Int(32), 1);

    pub const ALL: [Self; 7] = [
        Self::WORD,
        Self::new("R8G8B8A8_UINT", ImageFormat::Rgba8ui, Scalar::Int(8), 4),
        Self::new("R16G16B16A16_UINT", ImageFormat::Rgba16ui, Scalar::Int(16), 4),
        Self::new("R32G32B32A32_UINT", ImageFormat::Rgba32ui, Scalar::Int(32), 4),
        Self::new("R32_SFLOAT", ImageFormat::R32f, Scalar::Float(32), 1),
        Self::new("R16G16B16A16_SFLOAT", ImageFormat::Rgba16f, Scalar::Float(16), 4),
        Self::new("R32G32B32A32_SFLOAT", ImageFormat::Rgba32f, Scalar::Float(32), 4),
    ];

    const fn new(
        name: &'static str,
        in_shader: ImageFormat,
        scalar: Scalar,
        length: usize,
    ) -> Self {
        Self { name, in_shader, ty: Type { scalar, length } }
    }
}

/// A memory, and the number of one of its views.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path {
    pub memory: usize,
    pub view: usize,
}

impl Path {
    /// The memory's index in the units, and the view's in the hundreds.
    pub fn binding(self) -> u32 {
        (100 * self.view + self.memory) as u32
    }
}

/// A field of an array's element. Its operands are the index, then a column if it is a matrix, then
/// perhaps a vector's component.
#[derive(Debug, Clone, Copy)]
pub struct Access {
    pub path: Path,
    pub field: usize,
}

impl Access {
    /// Through the memory's first view.
    pub fn new(memory: usize, field: usize) -> Self {
        Self { path: Path { memory, view: 0 }, field }
    }
}
