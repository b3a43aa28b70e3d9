//! Reads the values of fixed-function state, which the two languages spell nearly alike.

use super::lines::{Lines, Result};
use ash::vk;
use std::fmt::Debug;

/// An enumeration of Vulkan 1.0, whose values count from 0.
pub trait Enumeration: Debug + Sized {
    /// What its names start with in C.
    const PREFIX: &str;
    fn values() -> impl Iterator<Item = Self>;
}

macro_rules! enumerations {
    ($($name:ident $prefix:literal $last:ident;)*) => {$(
        impl Enumeration for vk::$name {
            const PREFIX: &str = $prefix;
            fn values() -> impl Iterator<Item = Self> {
                (0..=Self::$last.as_raw()).map(Self::from_raw)
            }
        }
    )*};
}

enumerations! {
    BlendFactor "VK_BLEND_FACTOR_" ONE_MINUS_SRC1_ALPHA;
    BlendOp "VK_BLEND_OP_" MAX;
    CompareOp "VK_COMPARE_OP_" ALWAYS;
    FrontFace "VK_FRONT_FACE_" CLOCKWISE;
    LogicOp "VK_LOGIC_OP_" SET;
    PolygonMode "VK_POLYGON_MODE_" POINT;
    StencilOp "VK_STENCIL_OP_" DECREMENT_AND_WRAP;
}

impl Lines<'_> {
    /// Takes a name such as `less_or_equal` or `VK_COMPARE_OP_LESS_OR_EQUAL`.
    pub fn enumerant<T: Enumeration>(&mut self) -> Result<T> {
        let name = |value: &T| format!("{value:?}").to_lowercase();
        let names: Vec<_> = T::values().map(|value| name(&value)).collect();
        self.parsed(format_args!("one of {}", names.join(", ")), |word| {
            // Amber's manual spells it so.
            let word = word.trim_start_matches(T::PREFIX).replace("substract", "subtract");
            T::values().find(|value| name(value).eq_ignore_ascii_case(&word))
        })
    }

    /// Takes `on` or `off`, or VkScript's `true` or `false`.
    pub fn switch(&mut self) -> Result<bool> {
        self.parsed("on, off, true or false", |word| match word.to_lowercase().as_str() {
            "on" | "true" => Some(true),
            "off" | "false" => Some(false),
            _ => None,
        })
    }

    /// Takes a width and a height.
    pub fn size(&mut self) -> Result<vk::Extent2D> {
        Ok(vk::Extent2D { width: self.count()?, height: self.count()? })
    }

    pub fn depth(&mut self) -> Result<f32> {
        let depth = self.float()?;
        self.require((0.0..=1.0).contains(&depth), "a depth must be from 0 to 1")?;
        Ok(depth)
    }

    pub fn stencil_value(&mut self) -> Result<u8> {
        let value = self.count()?;
        value.try_into().or_else(|_| self.error("a stencil value must be from 0 to 255"))
    }

    /// Takes the value of a setting such as `FAIL_OP` or `failOp`, for each of `faces`.
    pub fn stencil_setting<'a>(
        &mut self,
        setting: &str,
        faces: impl IntoIterator<Item = &'a mut vk::StencilOpState>,
    ) -> Result<()> {
        let mut faces = faces.into_iter();
        let key = setting.replace('_', "").to_lowercase();
        let mut set = |change: &dyn Fn(&mut vk::StencilOpState)| faces.by_ref().for_each(change);
        match key.as_str() {
            "failop" => self.enumerant().map(|op| set(&|face| face.fail_op = op)),
            "passop" => self.enumerant().map(|op| set(&|face| face.pass_op = op)),
            "depthfailop" => self.enumerant().map(|op| set(&|face| face.depth_fail_op = op)),
            "compareop" => self.enumerant().map(|op| set(&|face| face.compare_op = op)),
            "comparemask" => self.count().map(|mask| set(&|face| face.compare_mask = mask)),
            "writemask" => self.count().map(|mask| set(&|face| face.write_mask = mask)),
            "reference" => self.count().map(|value| set(&|face| face.reference = value)),
            _ => self.error(format_args!("`{setting}` is no setting of the stencil test")),
        }
    }
}
