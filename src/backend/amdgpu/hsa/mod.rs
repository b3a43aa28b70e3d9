//! Code for ROCm's runtimes, which takes the descriptors of [`crate::abi`] in a kernel's parameter.
//!
//! It is compiled as PAL's is, with the parameter in the place of the root user data. Only after the
//! last optimisation does the entry point become a [kernel], and its ELF is then [linked](link).

pub mod kernel;
pub mod link;

use super::Gpu;
use super::calls::{Lowering, constant, malformed};
use super::inputs::Input;
use crate::abi::BufferDescriptor;
use crate::backend::common::parameter::{self, Abilities, Parameter};
use crate::ir::{Builder, Call, Handle, Space, Value};
use crate::model::{Launch, LayoutNode, NodeContent, ResourceLayout, Unit};
use crate::{Error, Result};
use std::mem::offset_of;

/// HIP takes 4 KiB, with the 256 bytes that it adds itself.
const MAX_PARAMETER_BYTES: u64 = 4096 - 256;

pub fn launch(unit: &Unit<'_>, gpu: Gpu) -> Result<Launch> {
    let abilities = Abilities { most_bytes: MAX_PARAMETER_BYTES, starts_early: false, textures: 0 };
    parameter::lay_out(unit, abilities).map_err(|bytes| Error::Limit {
        what: format!("on {gpu}, the need for {bytes} bytes of descriptors and push constants"),
        limit: MAX_PARAMETER_BYTES,
    })
}

/// The parameter as root user data.
pub fn layout(unit: &Unit<'_>, launch: &Launch) -> ResourceLayout {
    let bytes = unit.reflection.push_constants.as_ref().map_or(0, |block| block.size);
    let (offset, size) = (launch.push_constant_offset / 4, bytes.div_ceil(4));
    ResourceLayout { root: vec![LayoutNode { offset, size, content: NodeContent::PushConstants }] }
}

impl<'a, 'c> Lowering<'a, 'c> {
    fn parameter<'b>(&mut self, b: &'b Builder<'c>, launch: &'b Launch) -> Parameter<'b, 'c> {
        Parameter { b, launch, pointer: self.inputs.root_address(b, 0), tables: Space::CONSTANT }
    }

    /// Replaces the calls that only a kernel has, or has another way. Says whether this is one.
    pub fn replace_kernel_call(&mut self, call: Call, instruction: Value<'c>) -> Result<bool> {
        let (b, Some(launch)) = (self.b, &self.plan.launch) else { return Ok(false) };
        match (call, launch.placement_offset, launch.log_offset) {
            (Call::WorkgroupId, Some(base), _) => {
                let axis = constant(instruction, 0)?;
                let base = self.inputs.read(b, Input::Root(base / 4 + axis));
                instruction.replace_with(b.add(self.workgroup_id(axis), base));
            }
            (Call::DescriptorLoad, ..) => {
                let (index, offset) = (constant(instruction, 0)?, constant(instruction, 2)?);
                let resource = self.reflection.resources.get(index as usize);
                let resource = (index, resource.ok_or_else(|| malformed("resource"))?);
                let (element, ty) = (instruction.operand(1), instruction.ty());
                let parameter = self.parameter(b, launch);
                instruction.replace_with(parameter.descriptor_field(resource, element, offset, ty));
            }
            (Call::Printf, _, Some(log)) => {
                self.parameter(b, launch).printf(instruction, log);
                instruction.erase();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The hardware's descriptor of a buffer, from ours.
    pub fn buffer_of_parameter(
        &mut self,
        b: &Builder<'c>,
        launch: &Launch,
        handle: Handle<'c>,
    ) -> Result<Value<'c>> {
        let index = handle.resource.as_u64().unwrap_or_default() as u32;
        let (resource, parameter) = (self.resource(handle)?, self.parameter(b, launch));
        let field = |offset: usize, ty| {
            parameter.descriptor_field((index, resource), handle.element, offset as u32, ty)
        };
        let address = field(offset_of!(BufferDescriptor, address), b.i32().vector(2));
        let range = field(offset_of!(BufferDescriptor, range), b.i32());
        Ok(self.raw_buffer(b, address, Some(range)))
    }
}
