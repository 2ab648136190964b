"""wasmtime, as the lifter's peer.

    wasmtime_peer.py                             only start, so that the cost of that can be taken off
    wasmtime_peer.py compile MODULE COMPILED
    wasmtime_peer.py run COMPILED [ARGUMENT...]  with the current folder granted
"""

import sys
from pathlib import Path

import wasmtime


def run(engine: wasmtime.Engine, compiled: str, arguments: list[str]) -> None:
    wasi = wasmtime.WasiConfig()
    wasi.argv = ["program", *arguments]
    wasi.inherit_stdout()
    wasi.inherit_stderr()
    wasi.preopen_dir(".", ".")
    store, linker = wasmtime.Store(engine), wasmtime.Linker(engine)
    store.set_wasi(wasi)
    linker.define_wasi()
    instance = linker.instantiate(store, wasmtime.Module.deserialize_file(engine, compiled))
    try:
        instance.exports(store)["_start"](store)
    except wasmtime.ExitTrap as ending:
        sys.exit(ending.code)


def main() -> None:
    engine = wasmtime.Engine()
    match sys.argv[1:]:
        case ["compile", module, compiled]:
            Path(compiled).write_bytes(wasmtime.Module(engine, Path(module).read_bytes()).serialize())
        case ["run", compiled, *arguments]:
            run(engine, compiled, arguments)


main()
