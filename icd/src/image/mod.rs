//! Images, views and samplers.

use llpc::abi::{SamplerDescriptor, ViewDescriptor};

/// An image view or a buffer view.
pub struct View(pub ViewDescriptor);

pub struct Sampler(pub SamplerDescriptor);
