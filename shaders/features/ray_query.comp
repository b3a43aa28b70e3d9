#version 460
// Ray queries.
#extension GL_EXT_ray_query : require
layout(binding = 0) uniform accelerationStructureEXT scene;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0.0, vec3(1), 1.0);
}
