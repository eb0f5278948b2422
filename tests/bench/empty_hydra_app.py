"""The peer of a multirun: a Hydra application whose jobs do nothing."""

import hydra

if __name__ == "__main__":
    hydra.main(version_base="1.3", config_path=None)(lambda config: None)()
