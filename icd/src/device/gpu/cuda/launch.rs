//! Launches, alone and in graphs.
//!
//! A kernel gets as many bytes of its parameter as its PTX declares, which is what its `Launch`
//! lays out. What it then does with the addresses there can fault only the GPU's context.

use super::context::Context;
use crate::device::gpu::chain::{Chain, Link};
use crate::device::gpu::library::{Handle, Kernel, Library};
use crate::device::gpu::runtime;
use crate::error::Result;
use cudarc::driver::sys::{
    self, CUDA_KERNEL_NODE_PARAMS, CUgraph, CUgraphExec, CUgraphNode, CUresult, CUstream,
};
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// Needs the context current.
pub fn each_link(chain: &Chain, stream: CUstream) -> Result {
    chain.links.iter().enumerate().try_for_each(|(index, link)| {
        Context::check(launch_link(
            link,
            chain.parameter(link),
            link.starts_early() && index > 0,
            stream,
        ))
    })
}

fn launch_link(link: &Link, parameter: &[u8], starts_early: bool, stream: CUstream) -> CUresult {
    let mut attribute = sys::CUlaunchAttribute {
        id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        pad: [0; 4],
        value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
    };
    with_node(link, parameter, |node| {
        let config = sys::CUlaunchConfig {
            gridDimX: node.gridDimX,
            gridDimY: node.gridDimY,
            gridDimZ: node.gridDimZ,
            blockDimX: node.blockDimX,
            blockDimY: node.blockDimY,
            blockDimZ: node.blockDimZ,
            sharedMemBytes: node.sharedMemBytes,
            hStream: stream,
            attrs: &mut attribute,
            numAttrs: starts_early.into(),
        };
        // SAFETY: see the module. CUDA copies the parameter.
        unsafe { sys::cuLaunchKernelEx(&config, node.func, node.kernelParams, null_mut()) }
    })
}

/// Gives `call` the description of a launch, which points to `parameter`.
fn with_node<T>(
    link: &Link,
    parameter: &[u8],
    call: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> T,
) -> T {
    let mut parameters = [parameter.as_ptr().cast::<c_void>().cast_mut()];
    call(&CUDA_KERNEL_NODE_PARAMS {
        func: Kernel::<Context>::function(link),
        gridDimX: link.blocks[0],
        gridDimY: link.blocks[1],
        gridDimZ: link.blocks[2],
        blockDimX: link.threads[0],
        blockDimY: link.threads[1],
        blockDimZ: link.threads[2],
        sharedMemBytes: Kernel::<Context>::added_bytes(link),
        kernelParams: parameters.as_mut_ptr(),
        extra: null_mut(),
        kern: null_mut(),
        ctx: null_mut(),
    })
}

pub struct Graph {
    context: Arc<Context>,
    /// Is kept because its nodes name those of `runnable`.
    template: Handle<CUgraph>,
    nodes: Vec<Handle<CUgraphNode>>,
    runnable: Handle<CUgraphExec>,
}

impl Graph {
    pub fn new(context: &Arc<Context>, chain: &Chain) -> Result<Self> {
        // SAFETY: the call writes one handle.
        let template = Handle(context.make(|new| unsafe { sys::cuGraphCreate(new, 0) })?);
        let mut graph = Self {
            context: context.clone(),
            template,
            nodes: Vec::new(),
            runnable: Handle(null_mut()),
        };
        context.enter(|| {
            chain.links.iter().try_for_each(|link| graph.append(link, chain.parameter(link)))
        })?;
        // SAFETY: the template is complete.
        graph.runnable.0 =
            context.make(|new| unsafe { sys::cuGraphInstantiateWithFlags(new, template.0, 0) })?;
        Ok(graph)
    }

    pub fn launch(&self, stream: CUstream) -> Result {
        // SAFETY: both are alive, and the graph's owner keeps its kernels.
        self.context.call(|| unsafe { sys::cuGraphLaunch(self.runnable.0, stream) })
    }

    fn append(&mut self, link: &Link, parameter: &[u8]) -> Result {
        let node = with_node(link, parameter, |description| {
            // SAFETY: see the module. CUDA copies the parameter.
            Context::output(|new| unsafe {
                sys::cuGraphAddKernelNode_v2(new, self.template.0, null(), 0, description)
            })
        })?;
        let mut edge =
            sys::CUgraphEdgeData { from_port: 0, to_port: 0, type_: 0, reserved: [0; 5] };
        if link.starts_early() {
            edge.from_port = sys::CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC as u8;
            edge.type_ = sys::CUgraphDependencyType::CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC as u8;
        }
        for last in &self.nodes[link.after.clone()] {
            // SAFETY: both nodes are the template's, and each array has one element.
            Context::check(unsafe {
                sys::cuGraphAddDependencies_v2(self.template.0, &last.0, &node, &edge, 1)
            })?;
        }
        self.nodes.push(Handle(node));
        Ok(())
    }
}

impl runtime::Graph for Graph {
    fn change(&mut self, index: usize, link: &Link, parameter: &[u8]) -> Result {
        let (runnable, node) = (self.runnable.0, self.nodes[index].0);
        with_node(link, parameter, |description| {
            // SAFETY: see the module. CUDA copies the parameter.
            self.context.call(|| unsafe {
                sys::cuGraphExecKernelNodeSetParams_v2(runnable, node, description)
            })
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: both are ours. CUDA frees a graph that still runs once it is over.
        _ = self.context.call(|| unsafe {
            if !self.runnable.0.is_null() {
                sys::cuGraphExecDestroy(self.runnable.0);
            }
            sys::cuGraphDestroy(self.template.0)
        });
    }
}
