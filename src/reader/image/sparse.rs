//! Reads of sparse images. Each is two calls: one for the texel, and one for its residency.

use super::Wanted;
use crate::error::ensure;
use crate::reader::{Data, Instruction, Translator, Ty};
use crate::{Error, Result};
use spirv::Op;

impl<'a> Translator<'a> {
    pub(super) fn sparse_family(
        &mut self,
        inst: Instruction<'a>,
        ty: Ty<'a>,
    ) -> Result<Option<Data<'a>>> {
        let op = match inst.op {
            Op::ImageSparseTexelsResident => {
                return Ok(Some(
                    self.b.not(self.b.is_nonzero(self.scalar_int(inst.word(0)?)?)).into(),
                ));
            }
            Op::ImageSparseSampleImplicitLod => Op::ImageSampleImplicitLod,
            Op::ImageSparseSampleExplicitLod => Op::ImageSampleExplicitLod,
            Op::ImageSparseSampleDrefImplicitLod => Op::ImageSampleDrefImplicitLod,
            Op::ImageSparseSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
            Op::ImageSparseFetch => Op::ImageFetch,
            Op::ImageSparseGather => Op::ImageGather,
            Op::ImageSparseDrefGather => Op::ImageDrefGather,
            Op::ImageSparseRead => Op::ImageRead,
            _ => return Ok(None),
        };
        if self.reflection.graphics.is_none() {
            return Err(Error::unsupported("the capability SparseResidency in a compute shader"));
        }
        ensure!(ty.is_aggregate(), "the result is not a struct");
        let (Some(read), texel) = (Self::texel_reader(op), ty.part(1)?.numeric()?) else {
            return Ok(None);
        };
        let mut part =
            |residency| read(self, Instruction { op, ..inst }, Wanted { ty: texel, residency });
        let parts = [part(true)?, part(false)?];
        self.aggregate(ty, &parts).map(Some)
    }
}
