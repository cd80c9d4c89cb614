"""Loads a user's Python file, and words what goes wrong in it."""

from __future__ import annotations

import importlib
import importlib.util
import os
import random
import re
import sys
import tokenize
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

# A longer file is named in a reproducer, and not copied into it.
MOST_COPIED_CHARACTERS = 100_000
# These modules are installed under another name.
PACKAGE_NAMES = {
    "PIL": "pillow",
    "cv2": "opencv-python-headless",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "yaml": "pyyaml",
}
WANTS_GPU = re.compile(r"\b(cuda|nvidia|gpu|mps|xpu)\b", re.IGNORECASE)


def is_on_gpu() -> bool:
    return os.environ.get("OPDIFF_DEVICE", "cpu") != "cpu"


def seed_generators() -> None:
    """Both sides then draw the same inputs, as far as their generators are the same."""
    random.seed(0)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(0)
    if hasattr(sys.modules.get("torch"), "manual_seed"):
        sys.modules["torch"].manual_seed(0)


def source_of(path: Path) -> str:
    with tokenize.open(path) as file:
        return file.read()


def package_place(path: Path) -> tuple[Path, str] | None:
    """A file with relative imports, as asv's often have, is a module of the package around it."""
    if not re.search(r"^\s*from\s+\.", source_of(path), re.MULTILINE):
        return None
    root = path.parent.parent
    while (root / "__init__.py").exists():
        root = root.parent
    return root, ".".join(path.relative_to(root).with_suffix("").parts)


def enter_folder_of(path: Path) -> None:
    """As under `python FILE`, but with the generators seeded for what it draws as it loads."""
    sys.argv = [str(path)]
    sys.path.insert(0, str(path.parent))
    for name in ("numpy", "torch"):
        is_named = re.search(rf"^\s*(import|from)\s.*\b{name}\b", source_of(path), re.MULTILINE)
        if is_named and importlib.util.find_spec(name):
            importlib.import_module(name)
    seed_generators()


def load_module(path: Path) -> ModuleType:
    enter_folder_of(path)
    if place := package_place(path):
        sys.path[0] = str(place[0])
        return importlib.import_module(place[1])
    name = f"_opdiff_{len(sys.modules)}"  # the file's own name may be a library's
    loader = SourceFileLoader(name, str(path))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    loader.exec_module(module)
    return module


def variable_for(path: Path) -> str:
    return re.sub(r"\W", "_", path.stem, flags=re.ASCII).lstrip("0123456789") + "_file"


def source_literal(path: Path) -> str:
    source = source_of(path)
    if len(source) > MOST_COPIED_CHARACTERS:
        return f"open({str(path)!r}).read()"
    return '"""\\\n' + source.replace("\\", "\\\\").replace('"""', '\\"\\"\\"') + '\n"""'


def neighbours_source(path: Path) -> str:
    """Python that finds the modules which the file imports from its own folder, if it does."""
    names = re.findall(r"^\s*(?:import|from)\s+(\w+)", source_of(path), re.MULTILINE)
    own = [n for n in names if (path.parent / f"{n}.py").exists() or (path.parent / n).is_dir()]
    if not own:
        return ""
    return (
        f"# Attach {', '.join(sorted(set(own)))} too, and put them beside this file.\n"
        f"import sys\nsys.path.append({str(path.parent)!r})\n"
    )


def preamble_of(path: Path) -> str:
    """Python that loads the file into variable_for(path), and needs no opdiff."""
    name = variable_for(path)
    if place := package_place(path):
        return (
            f"import importlib, sys\nsys.path.insert(0, {str(place[0])!r})\n"
            f"{name} = importlib.import_module({place[1]!r})\n"
        )
    return neighbours_source(path) + (
        f"import sys, types\n{name} = sys.modules[{name!r}] = types.ModuleType({name!r})\n"
        f"{name}.__file__ = {path.name!r}\nexec({source_literal(path)}, vars({name}))\n"
    )


def remedy_for(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return f"add its package with --with {PACKAGE_NAMES.get(error.name, error.name)}"
    if isinstance(error, SystemExit):
        return 'it must not exit; put a program\'s own start under `if __name__ == "__main__":`'
    if isinstance(error, (ImportError, AttributeError)):
        return "use only what both builds have"
    if isinstance(error, EOFError):
        return "it has no input to read"
    if isinstance(error, SyntaxError):
        return "mend the file, and save it as UTF-8"
    if WANTS_GPU.search(str(error)) and not is_on_gpu():
        return (
            "it wants a GPU, and this build runs on the CPU; "
            "add --device cuda, or have it use the CPU"
        )
    return "mend that in the file"


def explain(error: BaseException, paths: list[Path]) -> str:
    """Names the innermost line of these files. It is empty if the error did not pass one."""
    names = {str(path): path.name for path in paths}
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in names]
    if isinstance(error, SyntaxError) and error.filename in names:
        place, cause = f"{names[error.filename]}:{error.lineno}", error.msg
    elif frames:
        frame = frames[-1]
        place = f"{names[frame.filename]}:{frame.lineno}: `{(frame.line or '')[:100]}`"
        cause = " ".join(str(error).split())[:250].rstrip(".")
    else:
        return ""
    return f"{place}: {type(error).__name__}{cause and ': ' + cause}; {remedy_for(error)}"
