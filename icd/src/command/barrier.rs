//! What a barrier orders, for devices that overlap their commands.

use super::Shared;
use crate::image::{Image, Subresources};
use crate::memory::Span;
use ash::vk;

/// Earlier work in the stages of `before` ends before later work in the stages of `after` starts,
/// whatever memory it touches. Only the visibility of writes is limited to `subject`.
///
/// A Vulkan command with several barriers gives several of these in a row. Layouts and queue
/// families are left out: an image has one layout, and a device has one family.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Barrier {
    pub before: Scope,
    pub after: Scope,
    pub subject: Subject,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope {
    pub stages: vk::PipelineStageFlags2,
    pub access: vk::AccessFlags2,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    AllMemory,
    Buffer(Span),
    Image(Shared<Image>, Subresources),
}
