//! The languages of shader text, and what the name of a file says of its shader.

use super::Stage;
use std::path::Path;

/// The language of a shader's text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// GLSL for Vulkan.
    Glsl,
    /// HLSL.
    Hlsl,
    /// SPIR-V assembly.
    Assembly,
}

impl Language {
    /// The language that a file's suffix names.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "comp" | "vert" | "frag" | "glsl" => Some(Self::Glsl),
            "hlsl" => Some(Self::Hlsl),
            "spvasm" => Some(Self::Assembly),
            _ => None,
        }
    }
}

impl Stage {
    /// The stage that a file's name shows, as `a.vert` and `a.vert.hlsl` do.
    pub fn of_path(path: &Path) -> Option<Self> {
        let suffix = stage_suffix(path)?;
        [Self::Compute, Self::Vertex, Self::Fragment].into_iter().find(|it| it.suffix() == suffix)
    }

    /// The suffix of its files, which is also glslang's name for it.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Compute => "comp",
            Self::Vertex => "vert",
            Self::Fragment => "frag",
        }
    }
}

/// The suffix that would name a file's stage, in lower case: the last, or the one before a language's.
pub fn stage_suffix(path: &Path) -> Option<String> {
    let suffix = |path: &Path| Some(path.extension()?.to_str()?.to_ascii_lowercase());
    match suffix(path)?.as_str() {
        "glsl" | "hlsl" => suffix(Path::new(path.file_stem()?)),
        last => Some(last.to_owned()),
    }
}
