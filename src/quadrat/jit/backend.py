"""All that needs LLVM itself: knowing the CPU, compiling IR for it, and linking on any platform."""

import os
from functools import cache

import llvmlite.binding as llvm


@cache
def cpu() -> tuple[str, str]:
    """Return the CPU's name and features. QUADRAT_CPU names another, such as x86-64, to test the code for it."""
    if name := os.environ.get("QUADRAT_CPU"):
        return name, ""
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        return llvm.get_host_cpu_name(), ""


def host() -> tuple[str, ...]:
    """Return everything about this machine that its compiled code depends on."""
    return *cpu(), llvm.get_process_triple()


def compiled(module: llvm.ModuleRef) -> bytes:
    """Return the object file of a module."""
    machine = _target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    # Python's and Numba's run-time helpers aren't there on a warm start.
    for function in module.functions:
        if function.is_declaration and not function.name.startswith(("llvm.", "mem")):
            raise RuntimeError(f"compiled code must not raise or allocate, but it calls {function.name}")
    return bytes(machine.emit_object(module))


class LinkedObject:
    """An object file that LLVM has linked. Its code stays mapped while this lives."""

    def __init__(self, code: bytes) -> None:
        self._code = code
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, symbol: str) -> int:
        return int(self._engine.get_function_address(symbol))


def _target_machine() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
    return target.create_target_machine(name, features, opt=3, reloc=relocation, jit=True)
