"""A simulated CUDA device, so that a machine without a GPU still runs the code that is written for one.

It computes on the CPU, but its tensors say that they are on cuda:0, and it refuses what CUDA refuses.
It sees only the calls that Python makes into torch. So it does not check the backward pass, nor what
happens inside a kernel, and it has neither cuDNN nor CuPy's arrays.
"""

from contextlib import ExitStack, contextmanager

import pytest
import torch
from thinc.api import NumpyOps, require_cpu, set_current_ops
from torch import Tensor
from torch.overrides import TorchFunctionMode

CUDA = torch.device("cuda", 0)
PROPERTIES = {"device": CUDA, "is_cuda": True, "is_cpu": False}

# Calls, by name, that only look at their tensors or rebind them, on whichever devices.
COMPUTE_NOTHING = {"__set__", "_has_compatible_shallow_copy_type", "_parse_to"}
# Those whose result is where their first tensor is, wherever the others are.
FOLLOW_THE_FIRST = {"copy_", "view_as", "expand_as", "__getitem__", "__setitem__"}
# Those that need values from the device, if only to know the size of their result.
WAIT = {"item", "tolist", "equal", "__bool__", "__int__", "__index__", "__float__"}
WAIT |= {"nonzero", "masked_select", "unique", "bincount"}
# Those that draw from the device's own generator.
DRAW = {"dropout", "rand", "rand_like", "randn", "randn_like", "randint", "randperm"}
DRAW |= {"bernoulli", "bernoulli_", "normal_", "random_", "uniform_", "scaled_dot_product_attention"}


def tensors_in(value):
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, list | tuple):
        return [tensor for each in value for tensor in tensors_in(each)]
    return []


def on_gpu(tensor):
    # The mark is on the storage, so that views, `.data` and Parameters share it.
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def put_on_gpu(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().on_gpu = True
    return result


def is_cuda(device):
    return torch.device(device).type == "cuda"


class SimulatedCuda(TorchFunctionMode):
    """Every call into torch passes through here, in the threads that have entered it."""

    def __init__(self):
        super().__init__()
        self.generator = torch.Generator()
        self.may_wait = True

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, kwargs or {}
        if name in COMPUTE_NOTHING:
            return func(*args, **kwargs)
        if name in ("to", "cpu", "cuda"):
            return self._move(name, *args, **kwargs)
        given = tensors_in([args, *kwargs.values()])
        uses_gpu = any(map(on_gpu, given))
        if kwargs.get("device") is not None:
            return self._create(func, args, kwargs, from_gpu=uses_gpu)
        if not uses_gpu:
            return func(*args, **kwargs)
        if name == "__get__" and func.__self__.__name__ in PROPERTIES:
            return PROPERTIES[func.__self__.__name__]
        if name in ("numpy", "__array__"):
            if not kwargs.get("force"):
                raise TypeError("can't convert cuda:0 device type tensor to numpy")
            return self._move("cpu", args[0]).numpy(force=True)

        self._check_devices(name, given)
        if self._waits(name, given, args, kwargs):
            self._wait(name)
        result = self._compute(func, args, kwargs)
        return result if name in FOLLOW_THE_FIRST and not on_gpu(given[0]) else put_on_gpu(result)

    def _move(self, name, tensor, *args, copy=False, **kwargs):
        if name == "to":
            device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
            if args and isinstance(args[0], Tensor) and on_gpu(args[0]):
                device = CUDA
        else:
            device, dtype, non_blocking = name, None, kwargs.get("non_blocking")
        to_gpu = on_gpu(tensor) if device is None else is_cuda(device)
        crosses = to_gpu != on_gpu(tensor)
        if crosses and not non_blocking:
            self._wait(name)
        result = tensor.to(dtype or tensor.dtype, copy=copy or crosses)
        return put_on_gpu(result) if to_gpu else result

    def _create(self, func, args, kwargs, *, from_gpu):
        """A call with `device=`."""
        to_gpu, kwargs = is_cuda(kwargs["device"]), kwargs | {"device": "cpu"}
        if func.__name__ in ("tensor", "as_tensor", "asarray") and to_gpu != from_gpu:
            self._wait(func.__name__)
            result = func(*args, **kwargs).clone()
        else:
            result = self._compute(func, args, kwargs) if to_gpu else func(*args, **kwargs)
        return put_on_gpu(result) if to_gpu else result

    def _check_devices(self, name, given):
        if name in ("__getitem__", "__setitem__"):
            allowed = on_gpu(given[0])  # A GPU's tensor takes indices from the CPU, but not the reverse.
        else:
            # A single number may stay on the CPU.
            allowed = name in FOLLOW_THE_FIRST or all(on_gpu(each) or not each.dim() for each in given)
        if not allowed:
            raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")

    def _waits(self, name, given, args, kwargs):
        if name == "copy_":
            return not all(map(on_gpu, given)) and not kwargs.get("non_blocking")
        if name == "__getitem__":  # by a mask, or by indices that have to be copied over first
            return any(each.dtype == torch.bool or not on_gpu(each) for each in tensors_in(args[1]))
        return name in WAIT or name == "new_tensor"

    def _wait(self, name):
        if not self.may_wait:
            raise RuntimeError(f"called a synchronizing CUDA operation: {name}")

    def _compute(self, func, args, kwargs):
        """Run on the CPU, but under CUDA's autocast setting and with CUDA's generator."""
        with ExitStack() as stack:
            if (enabled := torch.is_autocast_enabled("cuda")) or torch.is_autocast_enabled("cpu"):
                stack.enter_context(torch.autocast("cpu", torch.get_autocast_dtype("cuda"), enabled))
            if func.__name__ in DRAW:
                stack.enter_context(self._own_generator())
            return func(*args, **kwargs)

    @contextmanager
    def _own_generator(self):
        cpu_state = torch.get_rng_state()
        torch.set_rng_state(self.generator.get_state())
        try:
            yield
        finally:
            self.generator.set_state(torch.get_rng_state())
            torch.set_rng_state(cpu_state)

    def stand_ins(self):
        """What else has to believe in the device, by dotted name."""
        return {
            "torch.cuda.is_available": lambda: True,
            "torch.cuda.device_count": lambda: 1,
            "torch.cuda.current_device": lambda: 0,
            "torch.cuda.is_bf16_supported": lambda including_emulation=True: True,
            "torch.cuda.is_current_stream_capturing": lambda: False,
            "torch.cuda.manual_seed_all": self.generator.manual_seed,
            "torch.cuda.get_rng_state": lambda device="cuda": self.generator.get_state(),
            "torch.cuda.set_rng_state": lambda state, device="cuda": self.generator.set_state(state),
            "torch.cuda.set_sync_debug_mode": lambda mode: setattr(self, "may_wait", mode != "error"),
            # These two would lead torch to the real driver.
            "torch.accelerator.is_available": lambda: False,
            "torch.backends.cudnn.is_acceptable": lambda tensor: False,
            "spacy_bigcnn.pipeline.loading.has_cupy": True,
            "spacy_bigcnn.pipeline.loading.require_gpu": lambda gpu_id=0: set_current_ops(SimulatedCupyOps()),
        }


class SimulatedCupyOps(NumpyOps):
    """The pipe knows that spaCy is on a GPU by the name of thinc's ops."""

    name = "cupy"


@pytest.fixture
def gpu(monkeypatch):
    """Makes sure of a GPU 0. The value is the simulator, or None where torch has a real GPU."""
    with ExitStack() as stack:
        stack.callback(require_cpu)
        if torch.cuda.is_available():
            yield None
        else:
            simulator = SimulatedCuda()
            for target, stand_in in simulator.stand_ins().items():
                monkeypatch.setattr(target, stand_in)
            yield stack.enter_context(simulator)
