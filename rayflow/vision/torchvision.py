"""Import this before torchvision, or any model of transformers, which imports it too.

PyPI's torchvision is built for CUDA. Beside a CPU build of torch its compiled operators don't load, and describing
them to torch's compiler then stops the import. rayflow uses neither those operators nor the compiler.
"""

from unittest.mock import patch

with patch("torch.library.register_fake", lambda *_, **__: lambda function: function):
    from torchvision import ops, tv_tensors
    from torchvision.transforms import v2 as transforms

__all__ = ["ops", "transforms", "tv_tensors"]
