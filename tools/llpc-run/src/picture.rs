//! Saves the images that a script drew into as PNG.

use crate::files;
use crate::script::{Encoding, Resource, Script, Texels, to_srgb};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

/// Writes each target of `script` that has one sample to `STEM.NAME.png`. A name that
/// is taken gets a number.
pub fn save_targets(script: &Script, resources: &[Resource], stem: &Path) -> Result<()> {
    let pipelines = script.pipelines.iter().flat_map(|pipeline| &pipeline.graphics);
    let targets: BTreeSet<_> = pipelines.flat_map(|it| it.targets()).map(|(at, _)| at).collect();
    let mut taken = BTreeSet::new();
    for resource in targets.into_iter().map(|index| &resources[index]) {
        let Some(png) = encode(resource)? else { continue };
        let is_plain = |letter: char| letter.is_alphanumeric() || letter == '-';
        let plain = resource.name.replace(|letter| !is_plain(letter), "_");
        let mut name = plain.clone();
        for number in 2.. {
            if taken.insert(name.clone()) {
                break;
            }
            name = format!("{plain}-{number}");
        }
        let mut path = stem.as_os_str().to_owned();
        path.push(format!(".{name}.png"));
        files::write_whole(Path::new(&path), png)?;
    }
    Ok(())
}

/// The first level in eight bits a channel. Integers are kept, up to 255, and depth is red.
fn encode(resource: &Resource) -> Result<Option<Vec<u8>>> {
    let plane =
        resource.planes().next().filter(|_| resource.image.is_some_and(|it| it.samples == 1));
    let Some((plane, texels)) = plane.zip(Texels::of(resource.data_type.format)) else {
        return Ok(None);
    };
    let mut pixels = Vec::new();
    for texel in resource.bytes[plane.bytes].chunks_exact(texels.size) {
        let mut pixel = [0, 0, 0, u8::MAX];
        for (component, value) in texels.decode(texel) {
            let is_curved = texels.encoding == Encoding::Srgb && component < 3;
            let value = if is_curved { to_srgb(value) } else { value };
            pixel[component] = (value * texels.scale(255.0)).round() as u8;
        }
        pixels.extend(pixel);
    }
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, plane.extent.width, plane.extent.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(Some(png))
}
