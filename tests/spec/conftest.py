from tests.spec.planning import toy

__all__ = ["toy"]
