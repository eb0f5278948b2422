from tests.cases.planning import toy

__all__ = ["toy"]
