"""IREE: a small dense layer, compiled for Vulkan and read back into a numpy array."""

import sys

import iree.compiler
import iree.runtime
import numpy as np

from report import check

SOURCE = """
func.func @layer(%x: tensor<33x64xf32>, %w: tensor<64x45xf32>) -> tensor<33x45xf32> {
  %zero = arith.constant dense<0.0> : tensor<33x45xf32>
  %product = linalg.matmul ins(%x, %w : tensor<33x64xf32>, tensor<64x45xf32>)
      outs(%zero : tensor<33x45xf32>) -> tensor<33x45xf32>
  %result = arith.maximumf %product, %zero : tensor<33x45xf32>
  return %result : tensor<33x45xf32>
}
"""


def main() -> bool:
    binary = iree.compiler.compile_str(SOURCE, target_backends=["vulkan-spirv"])
    module = iree.runtime.load_vm_flatbuffer(binary, driver="vulkan")
    random = np.random.default_rng(0)
    x, w = (random.standard_normal(shape, np.float32) for shape in [(33, 64), (64, 45)])
    # `to_host` imports the memory of a new array, which is not aligned to a page.
    return check("iree layer", lambda: module.layer(x, w).to_host(), np.maximum(x @ w, 0), 1e-5)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
