"""Checks that a binary runs on any x86-64: python check_baseline.py BINARY ...

Only functions that cmake/isolate.cmake has renamed may hold AVX instructions, and none of those may
run at start-up. The binary must have its symbols.
"""

import re
import subprocess
import sys


def functions_with_avx(binary):
    command = ["objdump", "--disassemble", "--no-show-raw-insn", binary]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    _, *parts = re.split(r"^[0-9a-f]+ <(.+)>:$", listing, flags=re.M)
    bodies = zip(parts[::2], parts[1::2], strict=True)
    return {name for name, body in bodies if re.search(r":\t[vk][a-z]|%[yz]mm", body)}


for binary in sys.argv[1:]:
    names = functions_with_avx(binary)
    isolated = {name for name in names if name.endswith((".avx2", ".avx512"))}
    strays = (names - isolated) | {name for name in names if name.startswith("_GLOBAL__")}
    if strays or not isolated:
        sys.exit(f"{binary} has AVX code outside its kernels: {sorted(strays) or 'or no symbols'}")
    print(f"{binary}: all {len(names)} functions with AVX code are isolated")
