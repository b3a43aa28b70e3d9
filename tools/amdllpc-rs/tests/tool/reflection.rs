//! What `-reflect` says of constants, members and images.

use crate::{Folder, assert_has};
use serde_json::json;

#[test]
fn constants_have_their_type_default_and_value() {
    let folder = Folder::new();
    assert_eq!(
        folder.json("-spec=GAIN=-1.5 -spec=5=false scale.comp")["reflection"]["specialization_constants"],
        json!([
            { "id": 4, "name": "TILE", "type": "uint", "default": "64", "value": "64" },
            { "id": 3, "name": "GAIN", "type": "float", "default": "2.0", "value": "-1.5" },
            { "id": 5, "name": "ENABLED", "type": "bool", "default": "true", "value": "false" },
        ])
    );
    assert_has(&folder.words("-reflect -spec=TILE=128 scale.comp"), "4 TILE uint 64 128");
}

#[test]
fn members_and_images_have_their_types() {
    let folder = Folder::new();
    folder.write(
        "a.comp",
        "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(constant_id = 0) const int16_t BIAS = int16_t(-3);
        struct Light { vec3 position; f16vec2 cone; };
        layout(binding = 0) buffer Scene {
            layout(row_major) mat4x3 view; int8_t grid[2][3]; Light sun; Light lights[];
        };
        layout(binding = 1, rgba16f) uniform image2DArray target;
        layout(binding = 2) uniform sampler2DMS colours;
        void main() { imageStore(target, ivec3(BIAS), texelFetch(colours, ivec2(0), 0) * view[0][0]); }",
    );
    let reflection = &folder.json("a.comp")["reflection"];
    let resources = reflection["resources"].as_array().unwrap();
    let resource = |binding| resources.iter().find(|it| it["binding"] == binding).unwrap();
    let members = &resource(0)["block"]["members"];
    assert_eq!(members[1]["array_strides"], json!([3, 1]));
    assert_eq!((&members[2]["struct_index"], &members[3]["struct_index"]), (&json!(0), &json!(0)));
    assert_eq!(reflection["structs"].as_array().unwrap().len(), 1);
    assert_eq!(
        resource(1)["image"],
        json!({ "dimension": "2D", "arrayed": true, "multisampled": false, "format": "Rgba16f" })
    );
    let words = folder.words("-reflect a.comp");
    for part in [
        ".view 0 48 mat4x3, row stride 16",
        ".grid 48 6 int8_t[2][3], stride 3, stride 1",
        ".lights 80 0 Light[], stride 16",
        "struct Light 16 .position 0 12 vec3 .cone 12 4 f16vec2",
        "target 2D array Rgba16f",
        "colours 2D multisampled",
        "0 BIAS int16_t -3 -3",
    ] {
        assert_has(&words, part);
    }
}
