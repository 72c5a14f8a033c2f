import platform
from pathlib import Path


def hardware(gpu_id: int = -1) -> str:
    import torch

    if gpu_id >= 0:
        return torch.cuda.get_device_name(gpu_id)
    capabilities = torch.cpu.get_capabilities()
    name = capabilities.get("cpu_name") or platform.processor()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


RESULTS = Path(__file__).with_name("results")
