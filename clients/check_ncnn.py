"""ncnn: a small convolutional net with seeded weights, against ncnn's own CPU path."""

import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import ncnn
import numpy as np

from report import Array, check


def write_model(folder: Path) -> None:
    rng = np.random.default_rng(1)
    layers, blob = ["Input in 0 1 in"], bytearray()

    def weights(count: int, fan_in: int, outputs: int) -> None:
        blob.extend(bytes(4))  # tag: raw float32 follows
        blob.extend((rng.standard_normal(count) * (2 / fan_in) ** 0.5).astype("f4").tobytes())
        blob.extend((rng.standard_normal(outputs) * 0.1).astype("f4").tobytes())

    def conv(
        name: str, src: str, cin: int, cout: int, k: int, stride: int = 1, depthwise: bool = False
    ) -> None:
        fan_in = k * k * (1 if depthwise else cin)
        kind, group = ("ConvolutionDepthWise", f" 7={cin}") if depthwise else ("Convolution", "")
        shape = f"0={cout} 1={k} 3={stride} 4={k // 2} 5=1 6={fan_in * cout} 9=1{group}"
        layers.append(f"{kind} {name} 1 1 {src} {name} {shape}")
        weights(fan_in * cout, fan_in, cout)

    conv("c1", "in", 3, 32, 3, 2)
    conv("c2", "c1", 32, 64, 3)
    layers.append("Split s 1 2 c2 s0 s1")
    conv("c3", "s0", 64, 64, 3, depthwise=True)
    conv("c4", "c3", 64, 64, 1)
    layers.append("BinaryOp add 2 1 c4 s1 add 0=0")
    layers.append("Pooling p 1 1 add p 0=0 1=2 2=2")
    conv("c5", "p", 64, 128, 3)
    conv("c6", "c5", 128, 128, 1)
    layers.append("Pooling g 1 1 c6 g 0=1 4=1")
    layers.append("InnerProduct fc 1 1 g fc 0=100 1=1 2=12800")
    weights(12800, 128, 100)
    layers.append("Softmax out 1 1 fc out 0=0 1=1")
    header = ["7767517", f"{len(layers)} {len(layers) + 1}"]
    (folder / "net.param").write_text("\n".join([*header, *layers, ""]))
    (folder / "net.bin").write_bytes(blob)


def inference(folder: Path, *, vulkan: bool, half: bool) -> Callable[[], Array]:
    """A job that gives the last convolution's output and the scores, as one array."""
    image = np.random.default_rng(2).random((3, 112, 112), dtype=np.float32)

    @cache
    def loaded() -> ncnn.Net:
        net = ncnn.Net()
        net.opt.use_vulkan_compute = vulkan
        net.opt.num_threads = 1  # Keeps OpenMP's spinning out of the CPU time.
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = half
        net.opt.use_bf16_storage = False
        failed = net.load_param(str(folder / "net.param")) or net.load_model(
            str(folder / "net.bin")
        )
        if failed or net.opt.use_vulkan_compute != vulkan:
            sys.exit("ncnn could not load the net, or fell back to its CPU path")
        return net

    def job() -> Array:
        with loaded().create_extractor() as extractor:
            extractor.input("in", ncnn.Mat(image).clone())
            outputs = [np.array(extractor.extract(name)[1]).ravel() for name in ("c6", "fc", "out")]
        return np.concatenate(outputs)

    return job


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_model(folder)
        want = inference(folder, vulkan=False, half=False)()
        single = check("ncnn fp32", inference(folder, vulkan=True, half=False), want, 1e-3)
        half = check("ncnn fp16", inference(folder, vulkan=True, half=True), want, 5e-2)
    ncnn.destroy_gpu_instance()
    return single and half


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
