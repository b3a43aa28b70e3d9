//! A row of kernel launches, which is the only form of work that the GPU gets.

use super::runtime::Kernel;
use std::ops::Range;
use std::sync::Arc;

/// Each link ends after the one before it, and its [`llpc::Order`] says whether it starts after it too.
#[derive(Default, Clone)]
pub struct Chain {
    pub links: Vec<Link>,
    pub parameters: Vec<u8>,
}

#[derive(Clone)]
pub struct Link {
    pub kernel: Arc<dyn Kernel>,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    /// In [`Chain::parameters`].
    pub parameter: Range<usize>,
    /// Whether it waits by itself, so that it may be launched while the link before it runs.
    pub starts_early: bool,
}

impl Link {
    pub fn kernel_id(&self) -> usize {
        Arc::as_ptr(&self.kernel).addr()
    }
}

impl Chain {
    pub fn parameter(&self, link: &Link) -> &[u8] {
        &self.parameters[link.parameter.clone()]
    }

    pub fn has_kernels_of(&self, other: &Self) -> bool {
        self.links.iter().map(Link::kernel_id).eq(other.links.iter().map(Link::kernel_id))
    }

    /// The links that differ from those of a chain with the same kernels.
    pub fn changes_from<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = usize> + 'a {
        (0..self.links.len()).filter(move |&index| {
            let (ours, theirs) = (&self.links[index], &old.links[index]);
            ours.blocks != theirs.blocks || self.parameter(ours) != old.parameter(theirs)
        })
    }

    pub fn clear(&mut self) {
        self.links.clear();
        self.parameters.clear();
    }
}
