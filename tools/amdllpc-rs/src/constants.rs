//! `-spec=ID=VALUE`. The value is read as the type that the module gives the constant.

use crate::failure::Failure;
use crate::module::Module;
use half::f16;
use llpc::pipe::parse_integer;
use spirv::{Decoration, Op};

struct Constant {
    spec_id: u32,
    name: Option<String>,
    scalar: Scalar,
}

#[derive(Clone, Copy)]
enum Scalar {
    Bool,
    Integer(u32),
    Float(u32),
}

/// Gives the `SpecId` and the bits that `assignment` sets, for each module that has the constant.
pub fn resolve(assignment: &str, modules: &[Module]) -> Result<Vec<Option<(u32, u64)>>, Failure> {
    let fault = |reason: &str| Failure::Invalid(format!("-spec={assignment}: {reason}"));
    let (key, value) = assignment.split_once('=').ok_or_else(|| fault("expected ID=VALUE"))?;
    let all: Vec<_> = modules.iter().map(constants).collect();
    let is_meant =
        |it: &&Constant| key.parse() == Ok(it.spec_id) || it.name.as_deref() == Some(key);
    if !all.iter().flatten().any(|it| is_meant(&it)) {
        let known: Vec<_> = all.iter().flatten().map(Constant::label).collect();
        return Err(fault(&format!("no such constant; the shader has [{}]", known.join(", "))));
    }
    let set = |it: &Constant| {
        Ok((it.spec_id, it.scalar.parse(value).map_err(|expected| fault(&expected))?))
    };
    all.iter().map(|own| own.iter().find(is_meant).map(set).transpose()).collect()
}

fn constants(module: &Module) -> Vec<Constant> {
    let names = module.strings(Op::Name);
    let spec_ids = module.declarations(Op::Decorate).filter_map(|operands| match *operands {
        [id, decoration, spec_id] if decoration == Decoration::SpecId as u32 => Some((id, spec_id)),
        _ => None,
    });
    let constant = |(id, spec_id)| Constant {
        spec_id,
        name: names.get(&id).cloned(),
        scalar: scalar(module, id),
    };
    spec_ids.map(constant).collect()
}

fn scalar(module: &Module, id: u32) -> Scalar {
    let declaration = module.declarations(Op::SpecConstant).find(|it| it.get(1) == Some(&id));
    let type_id = declaration.and_then(<[u32]>::first);
    let width = |op| module.declarations(op).find(|it| it.first() == type_id)?.get(1).copied();
    let number =
        width(Op::TypeInt).map(Scalar::Integer).or(width(Op::TypeFloat).map(Scalar::Float));
    number.unwrap_or(Scalar::Bool)
}

impl Constant {
    fn label(&self) -> String {
        match &self.name {
            Some(name) => format!("{} ({name})", self.spec_id),
            None => self.spec_id.to_string(),
        }
    }
}

impl Scalar {
    fn parse(self, text: &str) -> Result<u64, String> {
        let bits = match (self, text) {
            (Self::Bool, "true" | "1") => Some(1),
            (Self::Bool, "false" | "0") => Some(0),
            (Self::Bool, _) => None,
            (Self::Integer(width), _) => parse_integer(text, width),
            (Self::Float(16), _) => text.parse().ok().map(|x: f16| x.to_bits().into()),
            (Self::Float(32), _) => text.parse().ok().map(|x: f32| x.to_bits().into()),
            (Self::Float(_), _) => text.parse().ok().map(f64::to_bits),
        };
        bits.ok_or_else(|| match self {
            Self::Bool => "expected true or false".to_owned(),
            Self::Integer(width) => format!("expected a {width}-bit integer"),
            Self::Float(width) => format!("expected a {width}-bit float"),
        })
    }
}
