"""`python -m tools.python_fuzzer MODULE [LIBFUZZER ARGUMENTS]` fuzzes the module's `check(data)`.

Coverage of the modules that its `PARSERS` names guides the search.
"""

import importlib
import inspect
import sys

import atheris


def main() -> None:
    fuzzer = importlib.import_module(sys.argv.pop(1))
    for parser in fuzzer.PARSERS:
        classes = [each for _, each in inspect.getmembers(parser, inspect.isclass)]
        for owner in (parser, *classes):
            for _, function in inspect.getmembers(owner, inspect.isfunction):
                if function.__globals__ is vars(parser):
                    atheris.instrument_func(function)
    atheris.Setup(sys.argv, fuzzer.check)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
