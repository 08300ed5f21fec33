"""Python imports this as it starts. It waits for unittest, since importing that now could shadow a project's modules."""

import os
import sys


class AfterUnittest(object):
    def find_spec(self, name, path=None, target=None):
        if name != "unittest":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name)
        if not spec or not spec.submodule_search_locations or not hasattr(spec.loader, "__dict__"):
            return None
        execute = spec.loader.exec_module

        def execute_and_install(module):
            execute(module)
            try:
                import curb_unittest
            except ImportError:
                # The program has taken this folder off its path. curb then reads the run's text.
                return
            curb_unittest.install()

        spec.loader.exec_module = execute_and_install
        return spec


def import_shadowed():
    """Debian, Homebrew and some projects have a sitecustomize of their own, which this one hides."""
    folder = os.path.dirname(os.path.abspath(__file__))
    own, at = sys.modules.pop(__name__), sys.path.index(folder)
    del sys.path[at]
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = own
    finally:
        sys.path.insert(at, folder)


if sys.version_info >= (3, 5):
    sys.meta_path.insert(0, AfterUnittest())
    if "CURB_COVERAGE" in os.environ:
        import curb_coverage

        curb_coverage.start()
import_shadowed()
