//! The faces of a cube, as in Vulkan's "Cube Map Face Selection".

use super::expression::Expr;

/// The face that a direction points at.
#[derive(Clone, Copy)]
pub struct Face<'a> {
    is_y: Expr<'a>,
    is_z: Expr<'a>,
    /// 1 or -1: the side of the major axis.
    sign: Expr<'a>,
}

impl<'a> Face<'a> {
    pub fn toward(direction: &[Expr<'a>]) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| direction[axis].math("fabs"));
        let is_z = !z.less(x.max(y));
        let is_y = !is_z & !y.less(x);
        let major = is_z.select(direction[2], is_y.select(direction[1], direction[0]));
        Self { is_y, is_z, sign: major.less(0.0).select(major.like(-1.0), 1.0) }
    }

    /// Its layer within the cube.
    pub fn layer(self) -> Expr<'a> {
        let bit = |condition: Expr<'a>| condition.resize(condition.b.i32());
        bit(self.is_z) << 2 | bit(self.is_y) << 1 | bit(self.sign.less(0.0))
    }

    /// A vector's components along the face's width and height, and toward the face.
    pub fn project(self, vector: &[Expr<'a>]) -> [Expr<'a>; 3] {
        let (Self { is_y, is_z, sign }, [x, y, z]) = (self, [0, 1, 2].map(|axis| vector[axis]));
        [
            is_z.select(sign * x, is_y.select(x, -sign * z)),
            is_y.select(sign * z, -y),
            sign * is_z.select(z, is_y.select(y, x)),
        ]
    }

    fn unproject(self, [across, down, major]: [Expr<'a>; 3]) -> [Expr<'a>; 3] {
        let Self { is_y, is_z, sign } = self;
        [
            is_z.select(sign * across, is_y.select(across, sign * major)),
            is_y.select(sign * major, -down),
            is_z.select(sign * major, sign * is_y.select(down, -across)),
        ]
    }

    /// The normalized coordinates at which `direction` meets the face.
    pub fn coordinates(self, direction: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let [across, down, major] = self.project(direction);
        [across, down].map(|side| side / major * 0.5 + 0.5).into()
    }

    /// How those coordinates change when `direction` changes by `gradient`.
    pub fn gradient(self, direction: &[Expr<'a>], gradient: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let (at, change) = (self.project(direction), self.project(gradient));
        [0, 1]
            .map(|side| (change[side] * at[2] - at[side] * change[2]) / (at[2] * at[2]) * 0.5)
            .into()
    }

    /// The column, row and layer of a texel that may lie one step beyond an edge of this face.
    /// Beyond a corner there is none, and Vulkan lets one of its three neighbours stand in.
    pub fn fold(self, column: Expr<'a>, row: Expr<'a>, size: Expr<'a>) -> [Expr<'a>; 3] {
        // On a cube that spans -size to size, the centres of texels are integers.
        let last = size - 1.0;
        let [across, down] = [column, row].map(|index| index * 2.0 - last);
        let beyond = |side: Expr<'a>| side.math("fabs").greater(size);
        let reach = beyond(across).select(last, size);
        let major = beyond(down).select(last, reach);
        let centre = self.unproject([across.clamp(-size, size), down.clamp(-reach, reach), major]);
        let face = Self::toward(&centre);
        let [across, down, _] = face.project(&centre);
        let [column, row] =
            [across, down].map(|side| ((side + last) * 0.5).clamp(0.0, last).to_int());
        [column, row, face.layer()]
    }
}
