//! Turns the parameters of a primitive's vertices into the attributes that fragment waves read.

use super::vertex::Vertex;
use crate::pal::Node;
use crate::ports::Attribute;
use crate::wave::GARBAGE;
use half::f16;
use std::rc::Rc;

/// In an input's offset: it has no parameter. With flat shading: each vertex's value is kept.
const SPECIAL: usize = 0x20;

/// An entry of `.spi_ps_input_cntl`.
pub struct Input {
    offset: usize,
    is_flat: bool,
    is_sprite: bool,
    /// Which halves are interpolated, if it holds pairs of 16 bits.
    halves: Option<[bool; 2]>,
}

impl Input {
    pub fn new(keys: &Node, has_sprites: bool) -> Self {
        let halves = [".attr0_valid", ".attr1_valid"].map(|key| keys[key].flag());
        Self {
            offset: keys[".offset"].count(),
            is_flat: keys[".flat_shade"].flag(),
            is_sprite: has_sprites && keys[".pt_sprite_tex"].flag(),
            halves: keys[".fp16_interp_mode"].flag().then_some(halves),
        }
    }

    pub fn attribute(&self, vertices: &[Rc<Vertex>], provoking: usize) -> Attribute {
        let one = 1_f32.to_bits();
        if self.is_sprite && vertices.len() == 1 {
            return [[0, one, 0], [0, 0, one], [0; 3], [one, 0, 0]];
        }
        let parameters = [0, 1, 2].map(|corner| {
            let parameters = &vertices.get(corner).unwrap_or(&vertices[0]).parameters;
            parameters.get(self.offset % SPECIAL).unwrap_or(&[GARBAGE; 4])
        });
        [0, 1, 2, 3].map(|channel| {
            let [a, b, c] = parameters.map(|parameter| parameter[channel]);
            match (self.offset & SPECIAL != 0, self.is_flat) {
                (true, true) => [a, b, c],
                (true, false) => [0; 3],
                (false, true) => [parameters[provoking][channel], 0, 0],
                (false, false) => [a, self.difference(b, a), self.difference(c, a)],
            }
        })
    }

    fn difference(&self, to: u32, from: u32) -> u32 {
        let Some(halves) = self.halves else {
            return (f32::from_bits(to) - f32::from_bits(from)).to_bits();
        };
        let [low, high] = [0, 1].map(|half| {
            let [to, from] = [to, from].map(|pair| f16::from_bits((pair >> (16 * half)) as u16));
            u32::from(if halves[half] { (to - from).to_bits() } else { GARBAGE as u16 })
        });
        high << 16 | low
    }
}
