//! `userDataNode[i].*` and `descriptorRangeValue[i].*`: the resource layout.

use super::Result;
use super::syntax::{Entry, Line, list};
use crate::model::{LayoutNode, NodeContent, NodeKind, ResourceLayout};
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

/// Drivers nest tables one deep. The limit bounds recursion.
const MAX_TABLE_DEPTH: u32 = 8;
const COMPUTE_VISIBILITY: u32 = 128;

/// The nodes of one section. Maps, since a file may give any index in any order.
#[derive(Default)]
pub struct Mapping<'a> {
    root: Nodes<'a>,
    samplers: Nodes<'a>,
}

type Nodes<'a> = BTreeMap<u32, Node<'a>>;

type SetAndBinding = (u32, u32);
type Samplers = BTreeMap<SetAndBinding, Vec<[u32; 4]>>;

/// The fields of a `userDataNode` and of a `descriptorRangeValue`, which shares most of them.
#[derive(Default)]
struct Fields<'a> {
    kind: Option<Kind>,
    offset: u32,
    size: u32,
    set: u32,
    binding: u32,
    stride: u32,
    visibility: u32,
    array_size: u32,
    data: Vec<u32>,
    children: Nodes<'a>,
}

struct Node<'a> {
    first_line: Line<'a>,
    fields: Fields<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Table,
    PushConstants,
    Binding(NodeKind),
    /// A descriptor for the named feature, which we lack.
    Unsupported(&'static str),
    Unread,
}

/// Of several names for one kind, the first is written.
const NODE_TYPES: &[(&str, Kind)] = &[
    ("DescriptorTableVaPtr", Kind::Table),
    ("PushConst", Kind::PushConstants),
    ("DescriptorBuffer", Kind::Binding(NodeKind::Buffer)),
    ("DescriptorConstBuffer", Kind::Binding(NodeKind::Buffer)),
    ("DescriptorAtomicCounter", Kind::Binding(NodeKind::Buffer)),
    ("DescriptorBufferCompact", Kind::Binding(NodeKind::CompactBuffer)),
    ("DescriptorConstBufferCompact", Kind::Binding(NodeKind::CompactBuffer)),
    ("InlineBuffer", Kind::Binding(NodeKind::InlineBuffer)),
    ("DescriptorImage", Kind::Binding(NodeKind::Image)),
    ("DescriptorResource", Kind::Binding(NodeKind::Image)),
    ("DescriptorTexelBuffer", Kind::Binding(NodeKind::TexelBuffer)),
    ("DescriptorConstTexelBuffer", Kind::Binding(NodeKind::TexelBuffer)),
    ("DescriptorSampler", Kind::Binding(NodeKind::Sampler)),
    ("DescriptorCombinedTexture", Kind::Binding(NodeKind::CombinedImageSampler)),
    ("DescriptorMutable", Kind::Binding(NodeKind::Mutable)),
    ("DescriptorYCbCrSampler", Kind::Unsupported("YCbCr conversion")),
    ("DescriptorFmask", Kind::Unsupported("FMASK")),
    ("StreamOutTableVaPtr", Kind::Unread),
    ("IndirectUserDataVaPtr", Kind::Unread),
    ("Unknown", Kind::Unread),
];

impl<'a> Mapping<'a> {
    /// Takes the entry if its key is known.
    pub fn read(&mut self, entry: &Entry<'a>) -> Result<bool> {
        if let Some((index, field)) = entry.element_of("userDataNode")? {
            read_field(&mut self.root, index, &field, 0)
        } else if let Some((index, field)) = entry.element_of("descriptorRangeValue")? {
            read_field(&mut self.samplers, index, &field, 0)
        } else {
            Ok(false)
        }
    }

    /// Gives the layout, if there are nodes. `shared` says that some may be for other stages.
    pub fn finish(&self, shared: bool, notes: &mut Vec<String>) -> Result<Option<ResourceLayout>> {
        // Files from before mesh shaders number the stages differently: none has the compute bit.
        let has_bit = |node: &Node<'_>| node.fields.visibility & COMPUTE_VISIBILITY != 0;
        let filters = shared && self.root.values().any(has_bit);
        let is_hidden = |node: &Node<'_>| filters && node.fields.visibility != 0 && !has_bit(node);

        let ranges = self.samplers.values().filter(|range| !is_hidden(range));
        let mut samplers = ranges.map(Node::samplers).collect::<Result<Samplers>>()?;
        let mut root = Vec::new();
        for node in self.root.values() {
            root.push(match is_hidden(node) {
                true => node.holding(NodeContent::Reserved),
                false => node.build(&mut samplers, notes)?,
            });
        }
        Ok((!root.is_empty()).then_some(ResourceLayout { root }))
    }
}

fn read_field<'a>(
    nodes: &mut Nodes<'a>,
    index: u32,
    field: &Entry<'a>,
    depth: u32,
) -> Result<bool> {
    let blank = || Node { first_line: field.line, fields: Fields::default() };
    let node = &mut nodes.entry(index).or_insert_with(blank).fields;
    if let Some((index, inner)) = field.element_of("next")? {
        if depth == MAX_TABLE_DEPTH {
            return Err(field.error(format!("tables nest more than {MAX_TABLE_DEPTH} deep")));
        }
        return read_field(&mut node.children, index, &inner, depth + 1);
    }
    match field.key {
        "type" => node.kind = Some(kind(field)?),
        "offsetInDwords" => node.offset = field.number()?,
        "sizeInDwords" => node.size = field.number()?,
        "set" => node.set = field.number()?,
        "binding" => node.binding = field.number()?,
        "strideInDwords" => node.stride = field.number()?,
        "visibility" => node.visibility = field.number()?,
        "arraySize" => node.array_size = field.number()?,
        "uintData" | "intData" => node.data.extend(field.integers(32)?.iter().map(|&x| x as u32)),
        "indirectUserDataCount" => {}
        _ => return Ok(false),
    }
    Ok(true)
}

fn kind(field: &Entry<'_>) -> Result<Kind> {
    let row = NODE_TYPES.iter().find(|(name, _)| *name == field.value);
    let unknown = || field.error(format!("`{}` is not a node type", field.value));
    row.map(|&(_, kind)| kind).ok_or_else(unknown)
}

fn type_name(content: &NodeContent) -> &'static str {
    let kind = match *content {
        NodeContent::Table(_) => Kind::Table,
        NodeContent::PushConstants => Kind::PushConstants,
        NodeContent::Binding { kind, .. } => Kind::Binding(kind),
        NodeContent::Reserved => Kind::Unread,
    };
    NODE_TYPES.iter().find(|(_, known)| *known == kind).map_or("", |(name, _)| name)
}

impl Node<'_> {
    fn holding(&self, content: NodeContent) -> LayoutNode {
        LayoutNode { offset: self.fields.offset, size: self.fields.size, content }
    }

    fn build(&self, samplers: &mut Samplers, notes: &mut Vec<String>) -> Result<LayoutNode> {
        let Fields { kind, set, binding, stride, ref children, .. } = self.fields;
        let kind = kind.ok_or_else(|| self.first_line.error("the node has no `type`"))?;
        Ok(self.holding(match kind {
            Kind::Table => {
                let children = children.values().map(|child| child.build(samplers, notes));
                NodeContent::Table(children.collect::<Result<_>>()?)
            }
            Kind::PushConstants => NodeContent::PushConstants,
            Kind::Binding(kind) => {
                let samples = matches!(kind, NodeKind::Sampler | NodeKind::CombinedImageSampler);
                let own = samples.then(|| samplers.remove(&(set, binding))).flatten();
                let immutable_samplers = own.unwrap_or_default();
                NodeContent::Binding { set, binding, kind, stride, immutable_samplers }
            }
            Kind::Unsupported(feature) => {
                let place = format!("set {set}, binding {binding}");
                notes.push(format!("{feature} is not supported: its node for {place} is left out"));
                NodeContent::Reserved
            }
            Kind::Unread => NodeContent::Reserved,
        }))
    }

    fn samplers(&self) -> Result<(SetAndBinding, Vec<[u32; 4]>)> {
        let Fields { set, binding, array_size, ref data, .. } = self.fields;
        let samplers = data.as_chunks().0.get(..array_size as usize).ok_or_else(|| {
            let reason = format!("{} dwords are too few for {array_size} samplers", data.len());
            self.first_line.error(reason)
        })?;
        Ok(((set, binding), samplers.to_vec()))
    }
}

pub fn write(out: &mut Formatter<'_>, layout: &ResourceLayout) -> fmt::Result {
    write_nodes(out, "userDataNode", &layout.root, &mut 0)
}

/// Writes `all` as the array `name`. `ranges` counts the lists of immutable samplers so far.
fn write_nodes(
    out: &mut Formatter<'_>,
    name: &str,
    all: &[LayoutNode],
    ranges: &mut u32,
) -> fmt::Result {
    for (index, node) in all.iter().enumerate() {
        let key = format!("{name}[{index}]");
        let kind = type_name(&node.content);
        writeln!(out, "{key}.type = {kind}")?;
        writeln!(out, "{key}.offsetInDwords = {}", node.offset)?;
        writeln!(out, "{key}.sizeInDwords = {}", node.size)?;
        match &node.content {
            NodeContent::Table(children) => {
                write_nodes(out, &format!("{key}.next"), children, ranges)?
            }
            NodeContent::Binding { set, binding, stride, immutable_samplers: samplers, .. } => {
                writeln!(out, "{key}.set = {set}\n{key}.binding = {binding}")?;
                writeln!(out, "{key}.strideInDwords = {stride}")?;
                if !samplers.is_empty() {
                    let key = format!("descriptorRangeValue[{ranges}]");
                    writeln!(out, "{key}.type = {kind}\n{key}.arraySize = {}", samplers.len())?;
                    writeln!(out, "{key}.set = {set}\n{key}.binding = {binding}")?;
                    writeln!(out, "{key}.uintData = {}", list(samplers.as_flattened()))?;
                    *ranges += 1;
                }
            }
            NodeContent::PushConstants | NodeContent::Reserved => {}
        }
    }
    Ok(())
}
