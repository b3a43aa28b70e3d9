//! Accesses to the elements of a memory as texels.

use super::Writer;
use crate::fuzz::program::{FLOAT, Path, Route, Type, WORD};
use spirv::{ImageOperands, Op, StorageClass, Word};

#[derive(Clone, Copy)]
pub struct Texel {
    path: Path,
    /// As it lies in memory. Images take and give four components of 32 bits.
    ty: Type,
    coordinates: Word,
}

fn conversion(ty: Type) -> Op {
    if ty.is_float() { Op::FConvert } else { Op::UConvert }
}

impl Writer<'_> {
    /// The texel at `index`, if the view is an image.
    pub(super) fn texel(&mut self, path: Path, mut index: Word) -> Option<Texel> {
        let (memory, route) = (&self.program.memories[path.memory], self.program.view(path).route);
        let image = memory.image.filter(|_| route.is_image())?;
        let (extent, mut axes) = (image.extent(memory.length), Vec::new());
        for &length in &extent[..extent.len() - 1] {
            let length = self.module.word(length);
            axes.push(self.value(Op::UMod, WORD, &[index, length]));
            index = self.value(Op::UDiv, WORD, &[index, length]);
        }
        axes.push(index);
        if route == Route::Sample {
            axes = axes.iter().zip(extent).map(|(&at, length)| self.centre(at, length)).collect();
        }
        let scalar = if route == Route::Sample { FLOAT } else { WORD };
        let coordinates = match axes[..] {
            [only] => only,
            _ => self.value(Op::CompositeConstruct, scalar.with_length(axes.len()), &axes),
        };
        Some(Texel { path, ty: image.format.ty, coordinates })
    }

    /// The middle of a texel, in the repetition of the image that ends at zero.
    fn centre(&mut self, position: Word, length: u32) -> Word {
        let [shift, scale] = [0.5 - f64::from(length), 1.0 / f64::from(length)]
            .map(|number| self.module.constant(FLOAT, FLOAT.encode(number)));
        let position = self.value(Op::ConvertUToF, FLOAT, &[position]);
        let shifted = self.value(Op::FAdd, FLOAT, &[position, shift]);
        self.value(Op::FMul, FLOAT, &[shifted, scale])
    }

    fn image(&mut self, path: Path) -> Word {
        let ty = self.module.view_type(self.program, path);
        let variable = self.module.resource(self.program, path);
        self.result(Op::Load, ty, &[variable])
    }

    pub(super) fn read_texel(&mut self, Texel { path, ty, coordinates }: Texel) -> Word {
        let mut operands = vec![self.image(path), coordinates];
        let op = match self.program.view(path).route {
            Route::Texels => Op::ImageRead,
            Route::Fetch => Op::ImageFetch,
            _ => {
                operands.extend([ImageOperands::LOD.bits(), self.module.constant(FLOAT, 0)]);
                Op::ImageSampleExplicitLod
            }
        };
        let wide = self.value(op, ty.with_bits(32).with_length(4), &operands);
        match (ty.length, ty.bits()) {
            (1, _) => self.value(Op::CompositeExtract, ty, &[wide, 0]),
            (_, 32) => wide,
            _ => self.value(conversion(ty), ty, &[wide]),
        }
    }

    pub(super) fn write_texel(&mut self, Texel { path, ty, coordinates }: Texel, value: Word) {
        let wide = match (ty.length, ty.bits()) {
            (1, _) => self.value(Op::CompositeConstruct, ty.with_length(4), &[value; 4]),
            (_, 32) => value,
            _ => self.value(conversion(ty), ty.with_bits(32), &[value]),
        };
        let image = self.image(path);
        self.push(Op::ImageWrite, &[image, coordinates, wide]);
    }

    pub(super) fn texel_pointer(&mut self, Texel { path, ty, coordinates }: Texel) -> Word {
        let (target, sample) = (self.module.type_of(ty), self.module.word(0));
        let ty = self.module.pointer(StorageClass::Image, target);
        let variable = self.module.resource(self.program, path);
        self.result(Op::ImageTexelPointer, ty, &[variable, coordinates, sample])
    }
}
