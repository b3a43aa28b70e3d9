//! Hands a [`Compiled`] pipeline to a Vulkan device, through [`ash`].
//!
//! | Target | Device | Call |
//! |---|---|---|
//! | [`Target::Spirv`](crate::Target::Spirv) | any | [`create_pipeline`] gives an ordinary `VkPipeline` |
//! | [`Target::Nvptx`](crate::Target::Nvptx) | NVIDIA | [`NvidiaPipeline`] records launches of the PTX |
#![allow(unsafe_code, reason = "the Vulkan boundary")]

mod nvidia;

pub use nvidia::{Argument, NvidiaDevice, NvidiaPipeline};

use crate::model::Compiled;
use crate::{Error, Result};
use ash::vk;
use std::ffi::CString;

/// Creates a compute pipeline from code for the `spirv` target. The caller destroys it.
///
/// # Safety
/// `layout` must belong to `device` and fit the code's [`Reflection`](crate::Reflection), and the
/// device must have the features that the code needs.
pub unsafe fn create_pipeline(
    device: &ash::Device,
    compiled: &Compiled,
    layout: vk::PipelineLayout,
) -> Result<vk::Pipeline> {
    let words = ash::util::read_spv(&mut std::io::Cursor::new(&compiled.code))
        .map_err(|_| Error::Pipeline("the code is not SPIR-V".into()))?;
    let name = c_name(&compiled.reflection.entry_point)?;
    // SAFETY: by the caller's promise. The module is needed only while the pipeline is created.
    unsafe {
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        let module = device.create_shader_module(&info, None).map_err(refused("the SPIR-V"))?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(&name);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let pipelines = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        device.destroy_shader_module(module, None);
        Ok(pipelines.map_err(|(_, result)| refused("the pipeline")(result))?[0])
    }
}

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| Error::Pipeline(format!("the name {name:?} holds a NUL")))
}

fn refused(what: &str) -> impl FnOnce(vk::Result) -> Error {
    move |result| Error::System(format!("the device refused {what}: {result:?}"))
}
