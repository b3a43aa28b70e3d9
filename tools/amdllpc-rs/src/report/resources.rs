//! The reflection as tables.

use super::{Row, row};
use llpc::{
    BlockLayout, BlockMember, ImageShape, Interface, Interpolation, Reflection, Sampling, Varying,
};

/// The resources, then the structs in their blocks, with a row for each member.
pub fn bindings(reflection: &Reflection) -> Vec<Row> {
    let mut rows =
        vec![row(["set", "binding", "kind", "count", "name", "offset", "bytes", "type"])];
    for resource in &reflection.resources {
        let mut cells = vec![
            resource.set.to_string(),
            resource.binding.to_string(),
            format!("{:?}", resource.kind),
            resource.count.map_or("any".into(), |count| count.to_string()),
            resource.name.clone(),
        ];
        cells.extend(resource.image.iter().flat_map(|image| row(["", "", &image_type(image)])));
        rows.push(cells);
        resource.block.iter().for_each(|block| add_block(&mut rows, block));
    }
    if let Some(block) = &reflection.push_constants {
        rows.push(row(["-", "-", "PushConstants", "1", ""]));
        add_block(&mut rows, block);
    }
    for inner in &reflection.structs {
        rows.push(row(["", "", "struct", "", &inner.name]));
        add_block(&mut rows, &inner.layout);
    }
    rows
}

/// Completes the last row with the block's size, and adds a row for each member.
fn add_block(rows: &mut Vec<Row>, block: &BlockLayout) {
    if let Some(last) = rows.last_mut() {
        last.extend([String::new(), block.size.to_string()]);
    }
    for (index, member) in block.members.iter().enumerate() {
        let name = match member.name.as_str() {
            "" => format!(".{index}"),
            name => format!(".{name}"),
        };
        let (offset, size) = (member.offset.to_string(), member.size.to_string());
        rows.push(row(["", "", "", "", &name, &offset, &size, &member_type(member)]));
    }
}

fn member_type(member: &BlockMember) -> String {
    let mut parts = vec![member.ty.clone()];
    parts.extend(member.array_strides.iter().map(|stride| format!("stride {stride}")));
    let line = if member.row_major { "row" } else { "column" };
    parts.extend(member.matrix_stride.map(|stride| format!("{line} stride {stride}")));
    parts.join(", ")
}

fn image_type(image: &ImageShape) -> String {
    let parts = [
        Some(image.dimension.as_str()),
        image.arrayed.then_some("array"),
        image.multisampled.then_some("multisampled"),
        image.format.as_deref(),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn constants(reflection: &Reflection) -> Vec<Row> {
    let constants = reflection.specialization_constants.iter();
    let rows =
        constants.map(|it| row([&it.id.to_string(), &it.name, &it.ty, &it.default, &it.value]));
    std::iter::once(row(["constant", "name", "type", "default", "value"])).chain(rows).collect()
}

/// The inputs and outputs of a graphics stage.
pub fn interface(interface: &Interface) -> Vec<Row> {
    let mut rows = vec![row(["direction", "location", "component", "name", "type"])];
    let sides = [
        ("in", &interface.inputs, &interface.built_in_inputs),
        ("out", &interface.outputs, &interface.built_in_outputs),
    ];
    for (direction, varyings, built_ins) in sides {
        rows.extend(varyings.iter().map(|it| {
            row([
                direction,
                &it.location.to_string(),
                &it.component.to_string(),
                &it.name,
                &varying_type(it),
            ])
        }));
        rows.extend(built_ins.iter().map(|name| row([direction, "-", "-", name, "built-in"])));
    }
    rows
}

fn varying_type(varying: &Varying) -> String {
    let parts = [
        Some(varying.type_name()),
        (varying.interpolation != Interpolation::Smooth)
            .then(|| format!("{:?}", varying.interpolation)),
        (varying.sampling != Sampling::Center).then(|| format!("{:?}", varying.sampling)),
        (varying.index != 0).then(|| format!("index {}", varying.index)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
