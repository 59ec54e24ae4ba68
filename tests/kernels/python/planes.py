import numpy as np; np.row_stack = np.vstack  # numba-cuda needs it, numpy 2.5 lacks it
from numba import cuda

@cuda.jit(debug=True, opt=False)
def planes(rows, columns, order, far):
    i = cuda.grid(1)
    order[far if i == 5 else 0] += 0
    cuda.syncthreads()
    rows[0, 0] = columns[0, 0] + order[0] + far

values = np.arange(12, dtype=np.float32).reshape(3, 4)
arrays = [values, np.asfortranarray(values, np.float64), np.arange(64, dtype=np.uint32)[::-1].copy()]
planes[1, 32](*map(cuda.to_device, arrays), 1 << 33)
cuda.synchronize()
