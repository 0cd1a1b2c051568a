"""A bot's search, or a referee, as a file of machine code, which loads without numba.

Importing numba and loading its cache takes most of the second that a bot has for its first turn. So the search is
compiled once, as a C function, and later runs link that with llvmlite alone.
"""

import ctypes
import hashlib
import importlib
import inspect
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding

from params.files import write_atomically
from sim.cache import kernel_folder

SYMBOL = "evaltune_entry"
# Error reporting and memory management. The searches raise nothing and allocate nothing, so these are never reached.
RUNTIME_PREFIXES = ("Py", "_Py", "NRT_", "numba_")

_linking = threading.Lock()


def _processor() -> tuple[str, str]:
    chosen = os.environ.get("NUMBA_CPU_NAME")
    return (chosen, "") if chosen else (binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten())


def _target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    name, features = _processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(name, features, opt=3, jit=True)


def _compiled(module_name: str, name: str) -> bytes:
    import numba

    function = getattr(importlib.import_module(module_name), name)
    annotations = [each.annotation for each in inspect.signature(function).parameters.values()]
    signature = numba.int64(*(numba.int64 if each is int else numba.types.voidptr for each in annotations))
    compiled = numba.cfunc(signature, error_model="numpy")(function)
    context = binding.create_context()  # of its own, because numba may be compiling on another thread
    module = binding.parse_assembly(compiled.inspect_llvm(), context)
    module.get_function(compiled.native_name).name = SYMBOL
    stubs = []
    for stub, values in (
        ("define void @{}() {{ ret void }}", module.functions),
        ("@{} = global i64 0", module.global_variables),
    ):
        for value in [each for each in values if each.is_declaration and each.name.startswith(RUNTIME_PREFIXES)]:
            value.name = f"unused_{value.name}"
            stubs.append(stub.format(value.name))
    module.link_in(binding.parse_assembly("\n".join(stubs), context))
    return _target_machine().emit_object(module)


@cache
def _linked(module_name: str, name: str, quiet: bool) -> Any:
    key = hashlib.sha256(repr((_processor(), llvmlite.__version__)).encode()).hexdigest()[:12]
    path = kernel_folder(module_name) / f"{module_name}.{name}.{key}.o"
    if not path.exists():
        if not quiet:
            print("Compiling the bot (once per installation)...", file=sys.stderr)
        write_atomically(path, _compiled(module_name, name))
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine())
    engine.add_object_file(str(path))
    engine.finalize_object()
    return engine


@cache
def native(module_name: str, name: str, quiet: bool = False) -> Callable[..., int]:
    """That function, compiled. It takes integers and numpy arrays, which arrive as pointers. It releases the GIL."""
    with _linking:
        address = _linked(module_name, name, quiet).get_function_address(SYMBOL)

    @cache
    def typed(count: int) -> Callable[..., int]:
        return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * count)(address)

    def call(*arguments: Any) -> int:
        return typed(len(arguments))(
            *[each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments]
        )

    return call
