//! Turns a script's shaders into SPIR-V, through Khronos's programs or a folder of earlier results.

use crate::script::{Language, Shader};
use anyhow::{Context, Result};
use ash::vk;
use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// Amber's own default.
const DEFAULT_ENVIRONMENT: &str = "spv1.0";

/// The cache that the runner uses without being asked, if it lies beside the program.
pub const PACKED_CACHE: &str = "spirv-cache";

/// How to compile a script's shaders.
#[derive(Debug, Clone, Default, clap::Args, Serialize, Deserialize)]
pub struct ShaderOptions {
    /// The version for shaders with no TARGET_ENV [default: from manifest.tsv, else spv1.0]
    #[arg(long, value_name = "ENV")]
    pub spirv_env: Option<String>,
    /// Keep compiled GLSL and assembly in this folder, and reuse it
    #[arg(long, value_name = "DIR")]
    pub spirv_cache: Option<PathBuf>,
}

impl ShaderOptions {
    /// The module of `shader`.
    pub fn compile(&self, shader: &Shader) -> Result<Vec<u8>> {
        let language = match shader.language {
            Language::Glsl => llpc_source::Language::Glsl,
            Language::Hlsl => llpc_source::Language::Hlsl,
            Language::Assembly => llpc_source::Language::Assembly,
            Language::Hex => return decode_hex(&shader.text),
        };
        let environment = shader.environment.as_deref().or(self.spirv_env.as_deref());
        let environment = Some(environment.unwrap_or(DEFAULT_ENVIRONMENT).parse()?);
        let stage = match shader.stage {
            vk::ShaderStageFlags::VERTEX => llpc_source::Stage::Vertex,
            vk::ShaderStageFlags::FRAGMENT => llpc_source::Stage::Fragment,
            _ => llpc_source::Stage::Compute,
        };
        let options =
            llpc_source::Options { stage, environment, is_batch: true, ..Default::default() };
        let compile = || Ok(llpc_source::compile(language, &shader.text, &options)?.spirv);
        let Some(folder) = self.cache() else { return compile() };

        let mut key = DefaultHasher::new();
        (language as u8, stage as u8, environment, &shader.text).hash(&mut key);
        let path = folder.join(format!("{:016x}.spv", key.finish()));
        std::fs::read(&path).or_else(|_| {
            let spirv = compile()?;
            crate::files::write_whole(&path, &spirv)?;
            Ok(spirv)
        })
    }

    fn cache(&self) -> Option<PathBuf> {
        let packed = || Some(std::env::current_exe().ok()?.with_file_name(PACKED_CACHE));
        self.spirv_cache.clone().or_else(|| packed().filter(|folder| folder.is_dir()))
    }
}

fn decode_hex(text: &str) -> Result<Vec<u8>> {
    let byte = |word: &str| {
        u8::from_str_radix(word.trim_start_matches("0x"), 16)
            .with_context(|| format!("`{word}` is not a byte in hexadecimal"))
    };
    text.split_whitespace().map(byte).collect()
}

/// A module as the text of a `SPIRV-HEX` shader.
pub fn encode_hex(spirv: &[u8]) -> String {
    let digit = |value: u8| char::from_digit(value.into(), 16).unwrap_or_default();
    spirv.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15), ' ']).collect()
}
