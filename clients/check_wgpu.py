"""wgpu: a tiled matrix product, an atomic histogram and a long loop, against numpy."""

import sys
from collections.abc import Callable
from functools import cache

import numpy as np
import wgpu

from report import Array, check

MATMUL = """
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
var<workgroup> ta: array<f32, 256>;
var<workgroup> tb: array<f32, 256>;
const N = 512u;
@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_id) l: vec3u) {
  var sum = 0.0;
  for (var t = 0u; t < N; t += 16u) {
    ta[l.y * 16u + l.x] = a[g.y * N + t + l.x];
    tb[l.y * 16u + l.x] = b[(t + l.y) * N + g.x];
    workgroupBarrier();
    for (var k = 0u; k < 16u; k++) { sum += ta[l.y * 16u + k] * tb[k * 16u + l.x]; }
    workgroupBarrier();
  }
  c[g.y * N + g.x] = sum;
}"""
HISTOGRAM = """
@group(0) @binding(0) var<storage, read> data: array<u32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>>;
var<workgroup> part: array<atomic<u32>, 256>;
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) g: vec3u, @builtin(local_invocation_index) l: u32,
        @builtin(num_workgroups) n: vec3u) {
  atomicStore(&part[l], 0u);  // wgpu does not clear workgroup memory, although WGSL promises it
  workgroupBarrier();
  for (var i = g.x; i < arrayLength(&data); i += n.x * 256u) {
    atomicAdd(&part[data[i] & 255u], 1u);
  }
  workgroupBarrier();
  atomicAdd(&bins[l], atomicLoad(&part[l]));
}"""
LONG_LOOP = """
@group(0) @binding(0) var<storage, read> data: array<u32>;
@group(0) @binding(1) var<storage, read_write> total: array<u32>;
@compute @workgroup_size(1)
fn main() {
  var sum = 0u;
  for (var i = 0u; i < arrayLength(&data); i++) { sum += data[i]; }
  total[0] = sum;
}"""


def kernel(
    device: wgpu.GPUDevice, source: str, inputs: list[Array], like: Array, groups: tuple[int, int]
) -> Callable[[], Array]:
    """A job that runs `source` on `inputs`, and returns an array shaped as `like`."""
    usage = wgpu.BufferUsage
    buffers = [device.create_buffer_with_data(data=x, usage=usage.STORAGE) for x in inputs]
    out = device.create_buffer(
        size=like.nbytes, usage=usage.STORAGE | usage.COPY_SRC | usage.COPY_DST
    )

    @cache
    def compiled() -> tuple[wgpu.GPUComputePipeline, wgpu.GPUBindGroup]:
        stage = wgpu.ProgrammableStage(module=device.create_shader_module(code=source))
        pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
        entries = [
            wgpu.BindGroupEntry(binding=i, resource=x) for i, x in enumerate([*buffers, out])
        ]
        layout = pipeline.get_bind_group_layout(0)
        return pipeline, device.create_bind_group(layout=layout, entries=entries)

    def job() -> Array:
        pipeline, bindings = compiled()
        encoder = device.create_command_encoder()
        encoder.clear_buffer(out)
        work = encoder.begin_compute_pass()
        work.set_pipeline(pipeline)
        work.set_bind_group(0, bindings)
        work.dispatch_workgroups(*groups)
        work.end()
        device.queue.submit([encoder.finish()])
        return np.frombuffer(device.queue.read_buffer(out), like.dtype).reshape(like.shape)

    return job


def main() -> bool:
    adapters = wgpu.gpu.enumerate_adapters_sync()
    if not adapters:
        sys.exit("wgpu lists no Vulkan adapter")
    device = adapters[0].request_device_sync()
    random = np.random.default_rng(1)
    a, b = random.standard_normal((2, 512, 512), dtype=np.float32)
    data = random.integers(0, 256, 1 << 22, dtype=np.uint32)
    ones = np.ones(1_000_000, np.uint32)
    jobs: list[tuple[str, str, list[Array], Array, tuple[int, int], float]] = [
        ("matrix product", MATMUL, [a, b], a @ b, (32, 32), 1e-4),
        ("histogram", HISTOGRAM, [data], np.bincount(data).astype(np.uint32), (64, 1), 0),
        ("long loop", LONG_LOOP, [ones], np.array([ones.size], np.uint32), (1, 1), 0),
    ]
    verdicts = [
        check(f"wgpu {name}", kernel(device, source, inputs, want, groups), want, tolerance)
        for name, source, inputs, want, groups, tolerance in jobs
    ]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
